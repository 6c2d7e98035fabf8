#[cfg(test)]
mod tests {
    #[test]
    fn wrong() {
        println!("test ghost ... FAILED");
        panic!("got 3");
    }
}
