; `$: doubled = count * 2`
(program
  (labeled_statement
    body: (expression_statement (assignment_expression left: (identifier) @name))) @variable)
