/* The release of this program. The contract's version is in contract/contract.h. */
#pragma once

#define SKEP_VERSION "0.1.0"
