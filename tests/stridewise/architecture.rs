//! The direction of dependencies inside the engine.

use crate::support::{files_below, repository};

/// A module may use only those before it.
const LAYERS: [&str; 16] = [
    "source",
    "num",
    "layout",
    "view",
    "hardware",
    "flow",
    "ir",
    "syntax",
    "project",
    "eval",
    "library",
    "rules",
    "instances",
    "codegen",
    "scene",
    "api",
];

/// The first segment of each path that starts at the crate's root. `depth` is how many `super`s lead there.
fn modules_used(code: &str, depth: usize) -> Vec<String> {
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let (mut used, upwards) = (Vec::new(), "super::".repeat(depth));
    let first_word =
        |path: &str| path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{').and_then(|group| group.split_once("};")) {
            Some((group, _)) => used.extend(group.split(',').map(first_word)),
            None => used.push(first_word(path)),
        }
    }
    used.extend(
        code.split(&upwards).skip(1).map(first_word).filter(|name: &String| LAYERS.contains(&name.as_str())),
    );
    used
}

#[test]
fn each_module_of_the_engine_uses_only_those_before_it() {
    let root = repository("core/src");
    let mut imports = 0;
    for path in
        files_below(&root).iter().filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
    {
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let module = relative.iter().next().unwrap().to_str().unwrap();
        // Tests may go through the facade, which is the only way to run a layer end to end.
        if module == "lib" || relative.iter().any(|part| part == "tests") {
            continue;
        }
        let layer = LAYERS
            .iter()
            .position(|layer| *layer == module)
            .unwrap_or_else(|| panic!("{module} has no layer"));
        let text = std::fs::read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for used in modules_used(code, relative.iter().filter(|part| *part != "mod").count()) {
            imports += 1;
            assert!(LAYERS[..=layer].contains(&used.as_str()), "{} uses `{used}`", path.display());
        }
        for outside in ["std::fs", "std::net", "std::process", "std::env"] {
            assert!(!code.contains(outside), "{} uses `{outside}`", path.display());
        }
    }
    assert!(imports > 50, "only {imports} imports were seen");
}
