use super::*;

#[test]
fn a_pull_request_is_named_by_a_url_a_number_or_a_repository_and_a_number() {
    let is_shops =
        |text| Reference::pull(text).is_some_and(|it| it.number == 42 && it.fits(shop().key()));
    let pages = [
        "https://github.com/Acme/shop/pull/42/files?w=1#top",
        "http://www.github.com/acme/shop/pull/42",
    ];
    assert!(["#42", " 42 ", "!42", "ACME/shop#42"].into_iter().chain(pages).all(is_shops));
    assert!(
        !["acme/other#42", "https://gitlab.com/acme/shop/-/merge_requests/42"]
            .into_iter()
            .any(is_shops)
    );

    let nested =
        Reference::pull("https://code.example:8443/a/pull/c/-/merge_requests/7/diffs").unwrap();
    assert!(nested.fits("code.example/a/pull/c") && nested.flavour == Some(Flavour::GitLab));
    for bad in [
        "",
        "#0",
        "#+1",
        "#4294967295",
        "--repo=a/b#1",
        "a/../b#1",
        "shop#1",
        "https://github.com/acme/shop/issues/42",
        "https://github.com@evil.example/acme/shop/pull/42",
        "javascript://github.com/acme/shop/pull/42",
    ] {
        assert_eq!(Reference::pull(bad), None, "{bad}");
    }
}

#[test]
fn only_a_plain_network_remote_is_a_repository() {
    let url = |key: &str, url: &str| {
        let project = Project { key: key.into(), name: String::new(), url: Some(url.into()) };
        Repository::of(&project).map(|it| it.pull_url(it.likely_flavour(), 1))
    };
    let own = url("code.example/A/b/c", "http://code.example:81/A/b/c.git");
    assert_eq!(own.unwrap(), "http://code.example:81/a/b/c/-/merge_requests/1");
    assert_eq!(
        url("github.com/a/b", "https://evil.example/a/b").unwrap(),
        "https://github.com/a/b/pull/1"
    );
    for key in
        ["/srv/a/b", "folder:~/a/b", "commit:1f", "-x/a/b", "host/a/b?c", "host/../b", "host/a"]
    {
        assert_eq!(url(key, ""), None, "{key}");
    }
}

#[test]
fn a_peers_link_counts_only_with_the_web_address_of_that_pull_request() {
    for (url, counts) in [
        ("https://github.com/acme/shop/pull/1", true),
        ("javascript:alert(1)//github.com/acme/shop/pull/1", false),
        ("https://evil.example/acme/shop/pull/1", false),
        ("https://github.com/acme/shop/pull/2", false),
        ("#1", false),
    ] {
        let value =
            Some(serde_json::json!({ "url": url, "source": "manual", "at": 0 }).to_string());
        let mut catalog = Catalog::load([]).unwrap();
        let key = format!("pull/{}/github.com/acme/shop#1", id());
        catalog.edit(1, vec![Edit { key, value }]).unwrap();
        assert_eq!(catalog.facts().decisions(id()).pulls.len(), usize::from(counts), "{url}");
    }
}

#[test]
fn an_issue_is_the_same_however_it_is_spelled() {
    let agree = |own, other| {
        Reference::issue(own).unwrap().agrees_with(shop().key(), &Reference::issue(other).unwrap())
    };
    let page = "https://github.com/acme/shop/issues/4";
    assert!(agree("#4", page) && agree(page, "#4") && agree("acme/shop#4", page));
    assert!(!agree("#4", "acme/other#4") && !agree(page, "#5"));
}

#[test]
fn only_a_call_that_opens_a_pull_request_counts_and_only_the_url_that_it_prints() {
    let opens = |script| opens_pull(&Content::new(Kind::Tool, script));
    for script in [
        "git push && gh pr create --fill",
        "/usr/bin/gh -R a/b pr new",
        r#"{"cmd":"git push\nglab mr create -y"}"#,
    ] {
        assert!(opens(script), "{script}");
    }
    assert!(!["gh pr view 1", "gh issue create", "sigh pr create"].into_iter().any(opens));

    let url = "https://github.com/acme/shop/pull/1";
    let printed = |text: String| printed_pulls(&Content::new(Kind::Result, text)).len();
    assert_eq!(printed(format!("remote: https://github.com/acme/shop/pull/new/cart\n {url}\n")), 1);
    assert_eq!(printed(format!("a pull request for branch \"cart\" already exists:\n{url}")), 0);
    assert_eq!(printed(format!("see {url}")), 0);
}
