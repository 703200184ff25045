//! What people and their agents do on a machine.

use pan_index::Row;
use pan_model::{
    Claim, ConversationId, Decision, Edit, Harness, Key, Position, Project, Record, Save, Session,
    Snapshot,
};
use pan_sync::replica::{Event, Extent};
use pan_vault::{Commit, Kind, Scope};
use rand::RngExt;
use serde_json::json;

use crate::ledger::{Call, Edited, Removal, Write};
use crate::network::World;

pub const CONVERSATIONS: [Scope; 3] = [Scope([1; 16]), Scope([2; 16]), Scope([3; 16])];
pub const FORGOTTEN: Scope = CONVERSATIONS[2];
pub const CODE: Scope = Scope([4; 16]);
/// The conversation that two machines continue at once.
pub const CONTESTED: Scope = Scope([5; 16]);

impl World {
    /// Starts a session, which continues the conversation if this machine shows one.
    pub fn claim(&mut self, machine: usize, scope: Scope) {
        self.machines[machine].tidy();
        let (rows, sessions) =
            self.machines[machine].view(|view| Ok((view.in_scope(scope)?, view.sessions(scope)?)));
        let last = sessions.iter().map(|session| session.record.generation()).max();
        let made_at = self.now(machine);
        let claim = |row: &Row| Claim {
            at: row.tip,
            generation: last.unwrap_or(0) + 1,
            made_at,
            left: None,
        };
        let claim = rows.iter().find(|row| row.parent.is_none()).map(claim);
        let key = Key(self.ledger.next() as i64);
        let session = Session {
            key,
            harness: Harness::ClaudeCode,
            id: format!("native-{}", key.0),
            path: "projects/p/native.jsonl".into(),
            cwd: Some("/p".into()),
            home: "/".into(),
            project: Project { key: "folder:/p".into(), name: "p".into(), url: None },
            checkouts: Vec::new(),
            revision: 0,
            claim,
            restored: Vec::new(),
            parent: None,
        };
        self.write(machine, scope, Record::Session(session.into()), Vec::new());
        let at = claim.map_or(Position::ORIGIN, |claim| claim.at);
        self.machines[machine].up_mut().sessions.insert(scope, (key, at));
    }

    /// Saves a prompt and its reply, and returns their lines.
    pub fn turn(&mut self, machine: usize, scope: Scope) -> String {
        if !self.machines[machine].up().sessions.contains_key(&scope) {
            self.claim(machine, scope);
        }
        let text = format!("turn {} on m{machine}", self.ledger.next());
        let reply = json!([{"type": "text", "text": "done"}]);
        let lines = [("user", json!(text)), ("assistant", reply)].map(|(role, content)| {
            let message = json!({"role": role, "content": content});
            format!(
                "{}\n",
                json!({"type": role, "uuid": format!("{role} {text}"), "message": message})
            )
        });
        let at = self.now(machine);
        let sessions = &mut self.machines[machine].up_mut().sessions;
        let (session, from) = sessions[&scope];
        let to = lines.iter().fold(from, |end, line| end.after(line.as_bytes()));
        sessions.insert(scope, (session, to));
        let save = Save { session, file: String::new(), from, to, replaces: None, at };
        self.write(machine, scope, Record::Save(save), lines.concat().into());
        lines.concat()
    }

    /// Renames a conversation and adds a bookmark, as the node does: on disk before it returns.
    pub fn edit(&mut self, machine: usize, scope: Scope) {
        self.machines[machine].tidy();
        let mut catalog = self.machines[machine].view(|view| view.catalog(scope));
        let seen = catalog.facts().bookmarks().into_iter().map(|mark| mark.label).collect();
        let number = self.ledger.next();
        let label = format!("edit {number} on m{machine}");
        let edits = vec![
            Decision::Title(Some(label.clone())).edit(ConversationId::root(scope.0)),
            Edit::bookmark(format!("{number:x}-1").parse().unwrap(), Some(label.clone())),
        ];
        let change = catalog.edit(self.machines[machine].up().node.feed, edits).unwrap().unwrap();
        self.ledger.edits.push(Edited { write: self.ledger.writes.len(), label, seen });
        self.write(machine, scope, Record::Catalog(change), Vec::new());
        self.machines[machine].flush();
    }

    /// Saves one of a few large packs, so that entries have objects and share them.
    pub fn snapshot(&mut self, machine: usize) {
        let variant = self.rng.random_range(0..4);
        let mut pack = vec![0; [100 << 10, 105 << 10, 110 << 10, 600 << 10][variant]];
        blake3::Hasher::new().update(&[variant as u8]).finalize_xof().fill(&mut pack);
        let (key, pack_len) = (Key(self.ledger.next() as i64), pack.len() as u64);
        let snapshot = Snapshot { key, number: 0, base: None, state: Vec::new(), pack_len, at: 0 };
        self.write(machine, CODE, Record::Snapshot(snapshot), pack);
    }

    pub fn repack(&mut self, machine: usize, scope: Scope) {
        self.log(format!("m{machine} repacks {scope:?}"));
        let process = self.machines[machine].up();
        let mut own = process.vault.in_scope(scope).unwrap();
        own.retain(|entry| entry.machine == process.node.machine);
        match process.index.as_ref().expect("it has keys").repack(scope) {
            Ok(written) if written.is_empty() => {}
            Ok(written) => {
                // It may also stand for an earlier repack, which this machine has lost and a peer has.
                let earlier = self.ledger.repacks.entry((machine, scope)).or_default();
                self.ledger
                    .repacked
                    .extend(own.iter().map(|entry| entry.id).chain(earlier.drain(..)));
                earlier.extend(written.iter().map(|entry| entry.id));
            }
            // A power cut took the grant, and a peer has given the entries back first.
            Err(pan_index::Error::Vault(pan_vault::Error::NoKey)) => {}
            Err(error) => panic!("{error}"),
        }
        self.pump(machine);
    }

    pub fn withhold(&mut self, machine: usize, scope: Scope, withheld: bool) {
        self.log(format!("m{machine} withholds {scope:?}: {withheld}"));
        self.machines[machine].vault().withhold(scope, withheld).unwrap();
        if withheld {
            self.ledger.withheld.insert((machine, scope));
            self.ledger.ever_withheld.insert((machine, scope));
        } else {
            self.ledger.withheld.remove(&(machine, scope));
        }
        self.pump(machine);
    }

    pub fn forget(&mut self, machine: usize) {
        self.log(format!("m{machine} forgets"));
        self.machines[machine].vault().forget(FORGOTTEN).unwrap();
        self.pump(machine);
    }

    pub fn erase(&mut self, machine: usize) {
        self.machines[machine].flush();
        if self.machines[machine].vault().erase(FORGOTTEN).unwrap() {
            self.log(format!("m{machine} erases"));
            self.ledger.erased.insert(FORGOTTEN);
            self.machines[machine].up_mut().sessions.remove(&FORGOTTEN);
        }
        self.pump(machine);
    }

    pub fn remove(&mut self, remover: usize, machine: usize) {
        self.log(format!("m{remover} removes m{machine}"));
        let (vault, id) = (self.machines[remover].vault(), self.machines[machine].id);
        let accepted = vault.live_data().unwrap().into_iter().map(|entry| entry.id);
        let accepted = accepted.filter(|&entry| vault.open_body(entry).is_ok()).collect();
        vault.remove(id).unwrap();
        vault.flush().unwrap();
        let roster = vault.in_scope(Scope::ROSTER).unwrap();
        self.ledger.vital.extend(roster.iter().rfind(|it| it.kind == Kind::REMOVE).map(|it| it.id));
        let after = self.ledger.writes.len();
        self.ledger.removals.push(Removal { remover, machine, accepted, after });
        self.pump(remover);
    }

    /// Puts a machine back to its backup, unless that would take the last safe copy of something vital.
    pub fn restore_backup(&mut self, machine: usize) {
        let Some(backup) = &self.machines[machine].backup else { return };
        let others =
            Vec::from_iter((0..2).filter(|&it| it != machine).map(|it| &self.machines[it]));
        let is_safe = |id| backup.contains(id) || others.iter().any(|it| it.flushed.contains(id));
        if !self.ledger.vital.iter().all(is_safe) {
            return;
        }
        self.crash(machine, false);
        self.log(format!("m{machine} is restored from its backup"));
        self.machines[machine].restore();
        self.machines[machine].start(&mut self.rng);
        let vault = self.machines[machine].vault();
        for &(_, scope) in self.ledger.ever_withheld.iter().filter(|(it, _)| *it == machine) {
            match vault.is_withheld(scope).unwrap() {
                true => self.ledger.withheld.insert((machine, scope)),
                false => self.ledger.withheld.remove(&(machine, scope)),
            };
        }
    }

    pub fn set_clock(&mut self, machine: usize) {
        const YEAR: i64 = 365 * 86_400_000;
        let skews = [0, -3_600_000, 3 * YEAR, -60 * YEAR, 8000 * YEAR];
        self.machines[machine].skew = skews[self.rng.random_range(0..skews.len())];
        self.log(format!("m{machine}'s clock is {} ms ahead", self.machines[machine].skew));
    }

    pub fn set_presence(&mut self, machine: usize) {
        let presence = self.ledger.next().to_be_bytes().to_vec();
        self.machines[machine].up_mut().own_presence = Some(presence.clone());
        self.handle(machine, Event::Presence(presence));
    }

    /// Starts a wait for everything, or for what a peer has written in one scope.
    pub fn sync(&mut self, caller: usize, peer: usize, scope: Option<Scope>) {
        self.log(format!("m{caller} syncs {scope:?} with m{peer}"));
        let offered = |from: usize, to| {
            let entries = self.machines[from].vault().offered().unwrap();
            entries.into_iter().map(move |entry| (to, entry))
        };
        let mut due: Vec<_> = offered(peer, caller).collect();
        let author = self.machines[peer].id;
        match scope {
            None => due.extend(offered(caller, peer)),
            Some(scope) => {
                due.retain(|(_, it)| {
                    (it.scope, it.machine, it.kind) == (scope, author, Kind::DATA)
                });
                self.handle(caller, Event::Prefer(scope));
            }
        }
        let token = self.ledger.next();
        self.ledger.calls.insert(token, Call { caller, due });
        let extent = if scope.is_some() { Extent::Preferred } else { Extent::All };
        self.handle(caller, Event::Sync { peer: self.machines[peer].up().node, token, extent });
    }

    /// What a machine takes the time to be.
    fn now(&mut self, machine: usize) -> i64 {
        1_800_000_000_000 + self.ledger.next() as i64 + self.machines[machine].skew
    }

    fn write(&mut self, author: usize, scope: Scope, record: Record, content: Vec<u8>) {
        // Some work is an import of old history.
        let at = self.now(author) + self.rng.random_range(-80..=20);
        let vault = self.machines[author].vault();
        let mut draft = vault.draft(scope);
        draft.append(&content).unwrap();
        let commit = Commit { records: Record::encode(&[record]), at, ..Commit::default() };
        let entry = draft.commit(commit).unwrap();
        let objects = vault.entry(entry.id).unwrap().objects;
        self.ledger.objects.extend(objects.into_iter().map(|object| (object, (author, scope))));
        let roster = vault.roster();
        let is_out =
            |&it: &usize| roster.get(self.machines[it].id).is_some_and(|it| it.standing.is_out());
        let shut_out = (0..self.machines.len()).filter(is_out).collect();
        self.ledger.vital.extend((scope == CONTESTED).then_some(entry.id));
        self.log(format!("m{author} writes number {} in {scope:?}", self.ledger.writes.len()));
        self.ledger.writes.push(Write { entry, author, content, shut_out });
        self.pump(author);
    }
}
