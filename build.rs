fn main() {
    // `include_dir!` does not tell Cargo which files it read.
    for folder in ["profiles", "templates", "kernels-hip", "experiments"] {
        println!("cargo:rerun-if-changed={folder}");
    }
}
