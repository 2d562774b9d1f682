(alias name: (_) @name) @function

; Calls that define a method of their first argument's name.
(call
  !receiver
  method: (identifier) @_method
  arguments: (argument_list . [(simple_symbol) (string)] @name)
  (#match? @_method
    "^(define_(singleton_)?method|alias_method|scope|let!?|subject|attribute|enum|belongs_to|has_\\w+)$")
  (#not-match? @name "[#/]")) @function

; And those that define one for each.
((call arguments: (argument_list (simple_symbol) @name @field)) @_call
  (#match? @_call "^([cm]attr_\\w+|class_attribute|delegate|Struct\\.new|Data\\.define)\\b"))
