cmake_minimum_required(VERSION 3.16)
project(sample NONE)
enable_testing()

add_test(NAME passes COMMAND echo "1/1 Test #2: wrong ...   Passed")
add_test(NAME wrong COMMAND sh -c "echo got 3; exit 1")
add_test(NAME will_fail COMMAND false)
add_test(NAME skips COMMAND sh -c "exit 77")
add_test(NAME disabled COMMAND false)
add_test(NAME absent COMMAND /nonesuch)
add_test(NAME flaky COMMAND sh -c "rm again || ! touch again")
add_test(NAME nests COMMAND sh -c "mkdir -p sample && cd sample &&
    echo 'add_test(inner false)' >CTestTestfile.cmake && ! ctest")

set_tests_properties(will_fail PROPERTIES WILL_FAIL ON)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(disabled PROPERTIES DISABLED ON)
