(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type

(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @field

(enum_constant name: (_) @name) @constant
(constant_declaration (variable_declarator name: (_) @name) @constant)
(field_declaration (modifiers "final") (variable_declarator name: (_) @name value: (_)) @constant)
(field_declaration (variable_declarator name: (_) @name) @field)
(record_declaration parameters: (_ (formal_parameter name: (_) @name) @field))
