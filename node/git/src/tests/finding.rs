//! Finding checkouts, telling projects apart, and drift.

use super::world::*;
use crate::*;

#[test]
fn a_subfolder_a_link_and_a_worktree_lead_to_one_project() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.sh("git worktree add -q ../linked; ln -s app/src ../shortcut; mkdir -p src/deep/.git");
        b.sh("git remote set-url origin ../../origin.git/; git remote rename origin hub; git checkout -q --orphan other");
        let find = |path: &str| Checkout::discover(&a.home.join(path)).unwrap();
        let main = find("app/src/deep").unwrap();
        assert_eq!((&main.root, &main.main_root), (&a.root, &a.root));
        assert_eq!(find("shortcut").as_ref(), Some(&main));
        let linked = find("linked/docs").unwrap();
        assert_eq!((&linked.root, &linked.main_root), (&a.home.join("linked"), &a.root));
        assert_eq!(linked.worktrees().unwrap(), [main.clone(), linked]);
        assert_eq!((find("."), find("app/missing")), (None, None));

        assert_eq!(
            main.remote.as_ref().unwrap().normalised,
            b.checkout().remote.unwrap().normalised
        );
        assert_eq!(
            main.root_commit().unwrap().unwrap().to_string(),
            a.sh("git rev-parse HEAD").trim()
        );
        assert_eq!(b.checkout().root_commit().unwrap(), main.root_commit().unwrap());
    });
}

#[test]
fn the_search_skips_hidden_folders_dependencies_and_depths() {
    isolated(|world| {
        sh(
            &world.dir,
            "for r in . one code/org/two one/inner .cache/x web/node_modules/x 1/2/3/4/5/6; do git init -q $r; done; ln -s . loop",
        );
        let roots: Vec<_> =
            find_checkouts(&world.dir).into_iter().map(|checkout| checkout.root).collect();
        assert_eq!(
            roots,
            [world.dir.clone(), world.dir.join("one"), world.dir.join("code/org/two")]
        );
    });
}

#[test]
fn drift_names_each_difference() {
    isolated(|world| {
        let (a, b) = world.pair();
        assert!(drift(&b.checkout(), &Position::from(&a.take())).unwrap().is_empty());
        let then = a.save("git switch -qc topic; git commit -q --allow-empty -m more; echo x > x");
        let (was, is) = (then.head.commit.unwrap().short(), b.take().head.commit.unwrap().short());
        assert_eq!(
            drift(&b.checkout(), &Position::from(&then)).unwrap(),
            [
                r#"The work was on branch "topic"; this checkout is on branch "main"."#,
                &format!("The work was at commit {was}; this checkout is at {is}."),
                "The work had uncommitted changes; this checkout has none.",
            ]
        );
        assert!(
            drift(&b.checkout(), &Position { commit: Some(is), ..Position::default() })
                .unwrap()
                .is_empty()
        );
    });
}

#[test]
fn a_bare_repository_is_no_checkout_but_its_worktrees_are() {
    isolated(|world| {
        world.first(FIRST_COMMIT);
        sh(
            &world.dir,
            "git clone -q --bare origin.git p/.bare; cd p; echo 'gitdir: ./.bare' > .git; git worktree add -q main",
        );
        assert_eq!(Checkout::discover(&world.dir.join("p")).unwrap(), None);
        let linked = Checkout::discover(&world.dir.join("p/main")).unwrap().unwrap();
        assert_eq!(linked.worktrees().unwrap(), [linked]);
    });
}

#[test]
fn a_reftable_repository_is_refused_by_name() {
    isolated(|world| {
        let a = world.init(
            "a",
            "git config core.repositoryformatversion 1; git config extensions.refStorage reftable",
        );
        assert!(matches!(a.snapshotter().take(), Err(Error::Reftable)));
    });
}

#[test]
fn a_folder_of_a_few_repositories_is_a_project() {
    isolated(|world| {
        let top = &world.dir;
        let found = |folder: &str| {
            let roots = repositories_in(&top.join(folder)).into_iter().map(|found| found.root);
            Vec::from_iter(roots.map(|root| root.strip_prefix(top).unwrap().to_owned()))
        };
        sh(
            top,
            "for r in api api/inner libs/ui a/b/deep node_modules/x .cache/y; do git init -q shop/$r; done",
        );
        assert_eq!(found("shop"), ["shop/api", "shop/libs/ui"].map(std::path::PathBuf::from));
        assert!(found("shop/api").is_empty() && found("absent").is_empty());
        sh(top, "for n in $(seq 30); do git init -q shop/$n; done");
        assert_eq!(found("shop").len(), 32);
        sh(top, "git init -q shop/31");
        assert!(found("shop").is_empty());
    });
}
