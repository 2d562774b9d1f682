(class_definition name: (_) @name) @class
(mixin_declaration (identifier) @name) @class
(mixin_application_class . (identifier) @name) @class
(extension_declaration name: (_) @name) @class
(extension_type_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @type
(type_alias (type_identifier) @name . ["=" (formal_parameter_list)]) @type
(type_alias "typedef" . (type_identifier) @name . (type_parameters) . "=") @type

(function_signature name: (_) @name) @function
(getter_signature name: (_) @name) @function
(setter_signature name: (_) @name) @function
(operator_signature "operator" @name) @function
(constructor_signature (identifier) @name . (formal_parameter_list)) @function
(constant_constructor_signature (identifier) @name . (formal_parameter_list)) @function
(factory_constructor_signature (identifier) @name . (formal_parameter_list)) @function
(redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list)) @function

(enum_constant name: (_) @name) @constant
(static_final_declaration . (identifier) @name) @constant
(initialized_identifier_list (initialized_identifier . (identifier) @name) @field)
(identifier_list (identifier) @name @field)
(representation_declaration name: (_) @name) @field
