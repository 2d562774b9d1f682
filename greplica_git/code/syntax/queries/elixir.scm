(call
  target: (identifier) @_keyword
  (arguments . (alias) @name)
  (#any-of? @_keyword "defmodule" "defprotocol")) @module
(call target: (identifier) @_keyword (arguments . (alias) @name) (#eq? @_keyword "defimpl")) @class

(call
  target: (identifier) @_keyword
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (#match? @_keyword "^def(|macro|guard|n)p?$|^defdelegate$")) @function

(unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_attribute
    (arguments (binary_operator left: [
      (identifier) @name
      (call target: (identifier) @name)
      (binary_operator left: (call target: (identifier) @name))])))
  (#any-of? @_attribute "type" "typep" "opaque" "callback" "macrocallback")) @type

(unary_operator
  operator: "@"
  operand: (call target: (identifier) @name (arguments))
  (#not-match? @name
    "^(\\w*doc|spec|typep?|opaque|\\w*callbacks?|impl|behaviour|deprecated|derive|\\w*tag|compile|dialyzer|decorate)$")) @constant

(call target: (identifier) @name (#any-of? @name "defstruct" "defexception")) @type
(call
  target: (identifier) @_keyword
  (arguments . (atom) @name)
  (#any-of? @_keyword "field" "belongs_to" "has_one" "has_many" "embeds_one" "embeds_many")) @field
