/* How each ecosystem spells versions, ranges and checksums. The grammars are narrower than the
 * tools' own, since a tool reads what is not a version as a tag, a file or a URL. */
#pragma once

#include "policy/landing/outline.h"

#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

token number_end;
token hex_end;
token base64_end;
token timestamp_end;

token semver_end;      /* 1.2.3-rc.1 */
token npm_range_end;   /* ^1.2 || >=2 <3 */
token cargo_range_end; /* >=1.2, <2 */

token python_version_end;    /* 1.2rc1 */
token python_specifiers_end; /* >=1.2, !=1.3.* */
token poetry_range_end;      /* ^1.2 || 2.0 */
