/* Gives a YAML scalar its type. */
#pragma once

#include "server/sets/yaml_tree.h"

bool dw_yaml_is_null(const dw_yaml_node *node);

/* Appends it as JSON, of one of a dw_shape's `types` if it can be; for 0, by YAML 1.2's core
 * schema. False for a number that JSON does not have. */
bool dw_yaml_write_scalar(GString *out, const dw_yaml_node *node, unsigned types);
