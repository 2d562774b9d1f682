; What C and C++ share. A captured declarator stands for the name inside it.

(function_definition declarator: (_) @name) @function
(preproc_function_def name: (_) @name) @macro
(preproc_def name: (_) @name) @constant
(enumerator name: (_) @name) @enumerator

(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (_) @name @type)

(declaration
  declarator: [
    (function_declarator declarator: (identifier))
    (pointer_declarator declarator: (function_declarator))] @name @prototype)
(declaration declarator: (_) @name @constant)
(field_declaration declarator: (_) @name @field)
