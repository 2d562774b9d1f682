; What C++ adds to c.scm.

(namespace_definition name: (_) @name) @scope
(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type

(field_declaration
  declarator: [
    (function_declarator declarator: [(field_identifier) (operator_name)])
    (pointer_declarator declarator: (function_declarator))
    (reference_declarator (function_declarator))] @name @prototype)
(declaration
  declarator: [
    (function_declarator declarator: [(destructor_name) (operator_name)])
    (reference_declarator (function_declarator))] @name @prototype)
(field_declaration (storage_class_specifier) declarator: (_) @name @constant)
(template_declaration (declaration declarator: (init_declarator) @name @constant))
