; `export default memo(function Name() {})`, with all that wraps it.
(export_statement
  value: (call_expression
    arguments: (arguments . [
      (function_expression name: (_) @name)
      (call_expression arguments: (arguments . (function_expression name: (_) @name)))]))) @function
(arguments (function_expression name: (_) @name) @callback)
(return_statement (function_expression name: (_) @name) @callback)

; `const save = debounce(() => {})`, wherever it stands.
(variable_declarator
  name: (identifier) @name
  value: (call_expression
    function: (_) @_wrapper
    arguments: (arguments . [(arrow_function) (function_expression)]))
  (#match? @_wrapper "^(?!set(Timeout|Interval|Immediate)|request)(React\\.|_\\.)?\\w+$")) @function
(pair
  key: (_) @name
  value: (call_expression arguments: (arguments [(arrow_function) (function_expression)]))) @field

; The constants of a file that is all inside `(function () {})()`.
(program (expression_statement (call_expression function: (parenthesized_expression [
  (function_expression body: (statement_block [
    (lexical_declaration (variable_declarator name: (identifier) @name value: (object)? @_wins) @constant)
    (variable_declaration (variable_declarator name: (identifier) @name value: (object)? @_wins) @constant)]))
  (arrow_function body: (statement_block
    (lexical_declaration (variable_declarator name: (identifier) @name value: (object)? @_wins) @constant)))]))))
