(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(type_spec type: (struct_type (_ (field_declaration (field_identifier) @name) @field)))
(type_spec type: (interface_type (method_elem name: (_) @name) @function))
(const_spec (identifier) @name) @constant
(source_file
  (var_declaration [
    (var_spec (identifier) @name) @constant
    (var_spec_list (var_spec (identifier) @name) @constant)]))
