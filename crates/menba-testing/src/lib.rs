//! Marks the tests that read real data from `../shared`, beside the repository.

use proc_macro::TokenStream;

/// `#[test]`, reported as ignored where `../shared` is missing and `CI` is not set.
#[proc_macro_attribute]
pub fn shared_test(_arguments: TokenStream, test: TokenStream) -> TokenStream {
    let mut marked = code(match cfg!(without_shared) {
        true => r#"#[test] #[ignore = "needs ../shared"]"#,
        false => "#[test]",
    });
    marked.extend(test);
    marked
}

/// `shared!("data/x")` is that path within `../shared`. It panics if nothing is there.
#[proc_macro]
pub fn shared(path: TokenStream) -> TokenStream {
    code(&format!(
        r#"{{
            let found = ::std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("../../../shared")
                .join({path});
            assert!(found.exists(), "this test needs {{}}", found.display());
            found
        }}"#
    ))
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("the text is Rust")
}
