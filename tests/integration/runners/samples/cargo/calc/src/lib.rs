mod parse;

/// ```
/// assert_eq!(calc::one(), 1);
/// ```
///
/// ```compile_fail
/// calc::one(1);
/// ```
///
/// ```
/// assert_eq!(calc::one(), 2, "in the docs");
/// ```
pub fn one() -> i32 {
    1
}

#[test]
#[ignore = "not yet"]
fn later() {}

#[test]
#[should_panic]
fn panics() {
    panic!()
}
