//! Keeps the dashboard's types equal to the API's.

use std::collections::BTreeMap;
use std::path::Path;

use pan_model::api::{Event, Reply, Request};
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let text = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.0));
        if self.1.insert(T::ident(&self.0), text).is_none() {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_committed_typescript_matches_the_api() {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    all.visit::<Request>();
    all.visit::<Reply>();
    all.visit::<Event>();
    let header =
        "// Generated from node/model: UPDATE_TYPES=1 cargo test -p pan-model\n".to_owned();
    let expected = [header].into_iter().chain(all.1.into_values()).collect::<Vec<_>>().join("\n");

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../web/ui/src/api/types.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == expected,
        "run: UPDATE_TYPES=1 cargo test -p pan-model"
    );
}
