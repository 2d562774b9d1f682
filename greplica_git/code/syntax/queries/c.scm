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

; Locals far outnumber these, so the parents that are not blocks are spelled out.
(translation_unit (declaration declarator: (_) @name @constant))
(preproc_if (declaration declarator: (_) @name @constant))
(preproc_ifdef (declaration declarator: (_) @name @constant))
(preproc_else (declaration declarator: (_) @name @constant))
(preproc_elif (declaration declarator: (_) @name @constant))
(declaration_list (declaration declarator: (_) @name @constant))
(ERROR (declaration declarator: (_) @name @constant))
(field_declaration declarator: (_) @name @field)
