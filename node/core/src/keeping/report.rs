//! What has become of each forgotten conversation: who has erased it, and which files pan leaves alone.

use std::collections::BTreeMap;
use std::path::Path;

use pan_index::{Row, SessionRow};
use pan_model::api::{Forgotten, Remaining, RemainingKind};
use pan_model::{ConversationId, Position};
use pan_vault::{Holder, MachineId, Note, Scope};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::node::{Node, now};
use crate::place::text;
use crate::requests::json;
use crate::sharing::Audience;
use crate::status::timestamp;

/// What outlasts an erasure, so that it can be reported. It is sealed, since it names files.
#[derive(Default, Serialize, Deserialize)]
struct Remains {
    conversations: Vec<ConversationId>,
    code: Vec<Scope>,
    files: Vec<(MachineId, String, RemainingKind)>,
}

type Fates = BTreeMap<Scope, pan_vault::Forgotten>;

impl Node {
    /// Every forgotten conversation, those that can still be brought back first.
    pub fn forgotten(&self, audience: Audience) -> Result<Vec<Forgotten>> {
        let fates = self.vault.forgotten(now())?.into_iter();
        let fates: Fates = fates.map(|fate| (fate.scope, fate)).collect();
        let mut all = Vec::new();
        for row in self.visible(self.index.read(|view| view.deleted())?, audience)? {
            let remains = self.remains_now(row.scope)?;
            let report = self.report_on(row.id, row.scope, &remains, &fates)?;
            all.push(Forgotten { project: Some(row.project()), title: Some(row.title), ..report });
        }
        if self.is_keeper() {
            // It cannot tell a conversation's scope from a checkout's.
            let report = |&scope: &Scope| {
                self.report_on(ConversationId::root(scope.0), scope, &Remains::default(), &fates)
            };
            return fates.keys().map(report).collect();
        }
        for scope in fates.values().filter(|fate| fate.due.is_none()).map(|fate| fate.scope) {
            if audience == Audience::ThisMachine || !self.vault.is_withheld(scope)? {
                let remains = self.remains(scope)?;
                for &id in &remains.conversations {
                    all.push(self.report_on(id, scope, &remains, &fates)?);
                }
            }
        }
        Ok(all)
    }

    /// Erases what is due here and in this machine's stores, or with `at_once` all that is forgotten.
    pub fn collect_garbage(&self, at_once: bool, audience: Audience) -> Result<Vec<Forgotten>> {
        self.repack_all()?;
        // The others get the deletion itself while this machine still has it, and an undo of theirs is heard.
        self.sync()?;
        self.perform(crate::upkeep::Chore::Retire)?;
        let before = self.vault.erased()?;
        self.erase_due(at_once)?;
        if self.vault.erased()? != before {
            self.sync_everywhere();
        }
        self.forgotten(audience)
    }

    /// Notes files that a restore wrote for the user.
    pub fn remember_restored(&self, scope: Scope, files: &[String]) -> Result<()> {
        let mut remains = self.remains(scope)?;
        for path in files {
            let file = (self.vault.machine(), path.clone(), RemainingKind::Restored);
            if !remains.files.contains(&file) {
                remains.files.push(file);
            }
        }
        self.keep_remains(scope, &remains)
    }

    /// Keeps what a report needs of a scope that is about to be erased.
    pub(super) fn remember_remains(&self, scope: Scope, rows: &[Row]) -> Result<()> {
        let conversations = rows.iter().map(|row| row.id).collect();
        self.keep_remains(scope, &Remains { conversations, ..self.remains_now(scope)? })
    }

    fn report_on(
        &self,
        id: ConversationId,
        scope: Scope,
        remains: &Remains,
        fates: &Fates,
    ) -> Result<Forgotten> {
        let (me, roster) = (self.vault.machine(), self.vault.roster());
        let fate = fates.get(&scope);
        let (going, staying): (Vec<Scope>, Vec<Scope>) =
            remains.code.iter().partition(|code| fates.contains_key(code));
        let mut stays = Vec::new();
        if let Some(fork) = self.index.read(|view| view.in_scope(scope))?.first() {
            stays.push(format!(
                "It is stored with its fork {}, until that is forgotten too.",
                fork.id
            ));
        } else if self.index.read(|view| view.count_users(&staying))? > 0 {
            stays.push(
                "Other conversations build on its snapshots of the code, which stay until those are forgotten too."
                    .into(),
            );
        }

        let mut holders = vec![(Holder::from(me), roster.name(me))];
        if !self.vault.is_withheld(scope)? || self.vault.was_sent(scope)? {
            holders.extend(self.other_holders());
        }
        let (mut erased, mut waiting) = (Vec::new(), Vec::new());
        for (holder, name) in holders {
            let mut is_gone = true;
            for part in going.iter().chain([&scope]) {
                let machine = MachineId(holder.0);
                let is_unsent = self.vault.is_withheld(*part)? && !self.vault.was_sent(*part)?;
                is_gone &= match fates.get(part) {
                    None => false,
                    Some(_) if machine != me && is_unsent => true,
                    Some(fate) if roster.is_active(machine) => fate.erased_by.contains(&machine),
                    // A store writes no receipt: it has erased what it is seen not to have.
                    Some(_) => !self.vault.partial_holders(*part)?.contains(&holder),
                };
            }
            if is_gone { &mut erased } else { &mut waiting }.push(name);
        }

        let is_there = |(machine, path, _): &&(MachineId, String, _)| {
            *machine != me || Path::new(path).exists()
        };
        let files = remains.files.iter().filter(is_there).map(|(machine, path, kind)| Remaining {
            machine: roster.name(*machine),
            path: path.clone(),
            kind: *kind,
        });
        Ok(Forgotten {
            id,
            title: None,
            project: None,
            erase_at: fate.and_then(|fate| fate.due).map(timestamp),
            erased,
            waiting,
            stays,
            files: files.collect(),
        })
    }

    /// What is noted of a scope, with what the index still knows.
    fn remains_now(&self, scope: Scope) -> Result<Remains> {
        let mut remains = self.remains(scope)?;
        remains.code = self.index.read(|view| view.code_of(scope))?;
        for SessionRow { machine, record } in self.index.read(|view| view.sessions(scope))? {
            let is_restored = record.claim.is_some_and(|claim| claim.at != Position::ORIGIN);
            let kind =
                if is_restored { RemainingKind::Restored } else { RemainingKind::Transcript };
            let agents = self.agents.iter().filter(|agent| agent.harness() == record.harness);
            let mut here = agents.map(|agent| agent.home().join(&record.path));
            let transcript = match machine == self.vault.machine() {
                true => here.find(|path| path.exists()).map(|path| text(&path)),
                false => Some(record.path.clone()),
            };
            let transcript = transcript.filter(|_| !record.path.is_empty());
            let checkouts = record.checkouts.into_iter().filter(|_| !record.restored.is_empty());
            let files = transcript.map(|path| (machine, path, kind)).into_iter();
            for file in files.chain(checkouts.map(|it| (machine, it.root, RemainingKind::Checkout)))
            {
                if !remains.files.iter().any(|known| (known.0, &known.1) == (file.0, &file.1)) {
                    remains.files.push(file);
                }
            }
        }
        Ok(remains)
    }

    fn remains(&self, scope: Scope) -> Result<Remains> {
        let note = self.vault.note(self.remains_key(scope))?;
        let opened = note.and_then(|note| self.vault.open_message(&note.value).ok());
        Ok(opened.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default())
    }

    fn keep_remains(&self, scope: Scope, remains: &Remains) -> Result<()> {
        let value = self.vault.seal_message(json(remains).as_bytes())?;
        Ok(self.vault.put_notes(&[Note {
            key: self.remains_key(scope),
            scope,
            tag: None,
            value,
        }])?)
    }

    fn remains_key(&self, scope: Scope) -> [u8; 16] {
        self.vault.identity().digest(&[b"remains ", &scope.0[..]].concat())
    }
}
