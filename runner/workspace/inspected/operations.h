/* The inspector's operations on trees and workspaces. All in this folder runs only there. */
#pragma once

#include "runner/inspector/operation.h"

operation_function operation_list_written;
