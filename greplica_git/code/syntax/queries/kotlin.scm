(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(type_alias type: (_) @name) @type
(function_declaration name: (_) @name) @function
(secondary_constructor "constructor" @name) @function
(anonymous_initializer "init" @name) @function

(enum_entry (identifier) @name) @constant
(property_declaration "val" (variable_declaration . (identifier) @name) "=") @constant
(property_declaration (variable_declaration . (identifier) @name)) @field
(class_parameter ["val" "var"] . (identifier) @name) @field
