(class_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function

(const_element . (name) @name) @constant
(enum_case name: (_) @name) @constant
(function_call_expression
  function: (name) @_function
  arguments: (arguments . (argument [(string) (encapsed_string)] @name))
  (#eq? @_function "define")) @constant
(property_element name: (_) @name) @field
