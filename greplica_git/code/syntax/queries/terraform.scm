; A `@block` is named by its type and its labels, as in `resource.aws_vpc.main`.
(block . (identifier) @name . (block_start)) @block
(block . (identifier) @owner . [(string_lit) (identifier)] @name . (block_start)) @block
(block
  . (identifier) @owner . [(string_lit) (identifier)] @owner
  . [(string_lit) (identifier)] @name . (block_start)) @block

(block . (identifier) @_type (body (attribute (identifier) @name) @constant) (#eq? @_type "locals"))
(attribute (identifier) @name) @key
(object_elem key: (expression . [(variable_expr) (literal_value)] @name .)) @key
