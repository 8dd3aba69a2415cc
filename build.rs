fn main() {
    // `include_dir!` does not tell Cargo which files it read.
    for folder in ["profiles", "templates", "kernels-hip"] {
        println!("cargo:rerun-if-changed={folder}");
    }
}
