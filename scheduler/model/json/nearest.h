/* "Did you mean", for fields, words, query parameters and pools. Lists end in NULL. */
#pragma once

/* The name that `typed` is most likely a slip for, or NULL if none is near. */
const char *dw_nearest_name(const char *typed, const char *const *names);

/* `unknown field "evrey"; did you mean "every"?`, or the names in full if none is near. `noun` is
 * "field" there. The caller frees it. */
char *dw_unknown_name_message(const char *noun, const char *typed, const char *const *names);
