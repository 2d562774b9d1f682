(property_promotion_parameter name: (variable_name) @name) @parameter
