/* Names in JOB_REPORTS that say that a runner may have left its own reports in the workspace. */
#pragma once

#define SIGN_CTEST "ctest.sign"
#define SIGN_JAVA "java.sign"
