fn main() {
    println!("runner: {:?}", std::env::var("RUNNER"));
}

#[test]
fn a_first() {
    main()
}

#[test]
fn b_second() {
    match std::env::var("THEN").as_deref() {
        Ok("exit") => std::process::exit(0),
        Ok("abort") => std::process::abort(),
        Ok("nest") => {
            let mut cargo = std::process::Command::new(env!("CARGO"));
            cargo.args(["test", "--bin", "other"]).env("THEN", "abort");
            assert!(!cargo.status().unwrap().success());
        }
        Ok("hang") => std::thread::park(),
        Ok("linger") => {
            let wait = "until test -e /tmp/ended; do sleep 0.05; done; echo late";
            std::process::Command::new("sh").args(["-c", wait]).spawn().unwrap();
        }
        _ => {}
    }
}
