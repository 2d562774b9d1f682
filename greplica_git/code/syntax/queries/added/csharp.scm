(record_declaration (parameter_list (parameter name: (_) @name) @field))
(class_declaration (parameter_list (parameter name: (_) @name) @field))
(struct_declaration (parameter_list (parameter name: (_) @name) @field))
