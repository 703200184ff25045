//! Generated transcripts are like real ones, to a compressor and to the agents.

use std::fs;

use pan_tests::{Generator, Harness, Machine, append, for_each_harness};
use serde_json::Value;

for_each_harness!(
    generated:
    sizes_and_compression_are_near_those_of_real_transcripts,
    the_real_agent_resumes_a_generated_conversation,
    a_seed_decides_every_byte,
);

fn sizes_and_compression_are_near_those_of_real_transcripts(harness: Harness) {
    // Median, 90th percentile and mean of the line size; zstd's ratio for files and for lines.
    let real = match harness {
        Harness::ClaudeCode => [1314.0, 4339.0, 2324.0, 7.48, 2.47],
        _ => [508.0, 4265.0, 1624.0, 8.00, 2.41],
    };
    let (laptop, mut generator) = (Machine::new("laptop"), Generator::new(1));
    let files = [(); 8].map(|()| {
        let transcript =
            generator.conversation(&laptop, harness, "/home/user/code/shop", 1_500_000);
        fs::read_to_string(transcript.path).unwrap()
    });
    let mut lines: Vec<_> = files.iter().flat_map(|file| file.split_inclusive('\n')).collect();
    lines.sort_by_key(|line| line.len());
    for line in &lines {
        serde_json::from_str::<Value>(line).unwrap();
    }

    let mut zstd = zstd::bulk::Compressor::new(3).unwrap();
    let mut packed = |text: &str| zstd.compress(text.as_bytes()).unwrap().len() as f64;
    let bytes = files.iter().map(String::len).sum::<usize>() as f64;
    let generated = [
        lines[lines.len() / 2].len() as f64,
        lines[lines.len() * 9 / 10].len() as f64,
        bytes / lines.len() as f64,
        bytes / files.iter().map(|file| packed(file)).sum::<f64>(),
        bytes / lines.iter().map(|line| packed(line)).sum::<f64>(),
    ];
    let near = generated.iter().zip(real).all(|(ours, real)| (ours / real - 1.0).abs() < 0.15);
    assert!(near, "{generated:?} is not within 15% of {real:?}");
}

fn the_real_agent_resumes_a_generated_conversation(harness: Harness) {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("code/café shop");
    let mut transcript = Generator::new(2).conversation(&laptop, harness, &folder, 100_000);
    transcript.add_prompt("is it \"marzipan\"?");
    let remark = transcript.next_remark("it is nougat");
    append(&transcript.path, remark);

    let agent = laptop.agent(harness);
    agent.prompt_again(&folder, &transcript.session_id, "go on");
    let request = laptop.model().request_for("go on");
    for text in [&transcript.keyword, "is it \"marzipan\"?", "it is nougat"] {
        assert!(request.contains(text), "the model was not told {text:?}");
    }

    let of_its_own = agent.transcript(&agent.prompt(&folder, "hi").session_id);
    let shared_folder = if harness == Harness::Codex { 4 } else { 1 };
    assert_eq!(
        transcript.path.ancestors().nth(shared_folder),
        of_its_own.ancestors().nth(shared_folder)
    );
}

fn a_seed_decides_every_byte(harness: Harness) {
    let [first, again, other] = [3, 3, 4].map(|seed| {
        let laptop = Machine::new("laptop");
        fs::read(Generator::new(seed).conversation(&laptop, harness, "/shop", 50_000).path).unwrap()
    });
    assert!(first == again && first != other);
}
