fn main() {
    println!("arguments: {}", std::env::args().count());
    std::process::exit(1);
}
