(namespace_declaration name: (_) @name) @scope
(file_scoped_namespace_declaration name: (_) @name) @scope

(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type

(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(destructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(operator_declaration "operator" @name) @function
(indexer_declaration "this" @name) @function

(enum_member_declaration name: (_) @name) @constant
(field_declaration
  (modifier ["const" "readonly"])
  (variable_declaration (variable_declarator name: (_) @name "=") @constant))
(field_declaration (variable_declaration (variable_declarator name: (_) @name) @field))
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name) @field))
(event_declaration name: (_) @name) @field
(property_declaration name: (_) @name) @field
