//! Images and files in a message.

use std::fs;
use std::path::PathBuf;

use pan_tests::{Supervised, files_under, write};
use serde_json::json;

use super::rig::{Rig, assert_holds};

const ORDER: &str = "Twelve loaves by noon\n";
/// One red pixel.
pub const PNG: &[u8] =
    b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\
    \0\0\0\x0cIDATx\x9cc\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB\x60\x82";

pub fn an_image_and_a_file_reach_the_model(rig: &Rig, talk: &Supervised<'_>) {
    let [image, file] =
        ["sign.png", "the order.txt"].map(|name| rig.machine.home().temp().join(name));
    write(&image, PNG);
    write(&file, ORDER);
    let [image_path, file_path] = [&image, &file].map(|path| path.to_str().unwrap());
    talk.pan("send", &["see these", "--attach", image_path, "--attach", file_path]);
    fs::remove_file(&file).unwrap();
    talk.finish();

    let request = rig.model().request_for("see these");
    assert_eq!(request.images(), 1);
    assert!(request.contains(&kept(rig).to_string_lossy()));
    assert_eq!(rig.machine.checkout(&rig.folder).git(&["status", "--short", "*order*"]), "");
    let message = talk.item("user", "see these");
    assert_eq!(message["text"], "see these");
    assert_holds(&message["attachments"], &["sign", ".png", "order", ".txt"]);
}

pub fn they_travel_with_the_conversation(rig: &Rig, talk: &Supervised<'_>) {
    let request = rig.model().last_request();
    assert_eq!(request.images(), 1);
    let folder = kept(rig).parent().unwrap().to_string_lossy().into_owned();
    assert!(request.contains(&folder), "the model was not told that they are in {folder}");
    let name = talk.item("user", "see these")["attachments"][0].take();
    let url = rig.machine.api(json!({ "type": "attachment", "id": talk.id, "name": name }));
    assert_holds(url, &["data:image/png;base64,iVBOR"]);
}

/// The copy of the attached file in pan's home.
fn kept(rig: &Rig) -> PathBuf {
    let mut files = files_under(rig.machine.pan_home()).into_iter();
    let copy = files.find(|file| file.to_string_lossy().contains("order")).unwrap();
    assert_eq!(fs::read_to_string(&copy).unwrap(), ORDER);
    copy
}
