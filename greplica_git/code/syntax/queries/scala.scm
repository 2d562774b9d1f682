(object_definition name: (_) @name) @class
(class_definition name: (_) @name) @class
(trait_definition name: (_) @name) @type
(enum_definition name: (_) @name) @type
(type_definition name: (_) @name) @type
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function

(val_definition pattern: (identifier) @name) @constant
(given_definition name: (_) @name) @constant
(simple_enum_case name: (_) @name) @constant
(full_enum_case name: (_) @name) @type
(var_definition pattern: (identifier) @name) @field
(val_declaration name: (_) @name) @field
(class_parameter name: (_) @name) @field
