(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @parameter
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @parameter
