(module name: (_) @name) @module
(class name: (_) @name) @class
(method name: (setter name: (_) @name)) @function
(method name: [(identifier) (constant) (operator)] @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @constant
(call
  method: (identifier) @_method
  arguments: (argument_list (simple_symbol) @name @field)
  (#any-of? @_method "attr_reader" "attr_writer" "attr_accessor"))
