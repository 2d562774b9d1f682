(class_declaration declaration_kind: "extension" name: (_) @name) @scope
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (_) @name) @type
(typealias_declaration "typealias" . (type_identifier) @name) @type

(function_declaration "func" . (_) @name) @function
(protocol_function_declaration "func" . (_) @name) @function
(init_declaration "init" @name) @function
(deinit_declaration "deinit" @name) @function
(subscript_declaration "subscript" @name) @function

(property_declaration
  (value_binding_pattern "let") name: (pattern bound_identifier: (_) @name) value: (_)) @constant
(property_declaration name: (pattern bound_identifier: (_) @name)) @field
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @field
(enum_entry name: (simple_identifier) @name) @constant
