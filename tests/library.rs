//! The Rust client, as another program would use it.

use decide::{Client, ErrorKind, message, v1};

use crate::support::{DECIDED, Project, block_on};

#[test]
fn a_repeated_request_is_stored_once() {
    let project = Project::new();
    let client = Client::new(decide::Home::at(project.home.file(""))).with_daemon(Some(DECIDED.into()));
    let caller = Some(message!(v1::Caller { folder: project.path.to_str().unwrap().into() }));
    let log = |entity: &str| {
        let draft = Some(message!(v1::Draft { r#type: "reject".into(), entity: entity.into() }));
        client.call(message!(v1::LogRequest { caller: caller.clone(), id: Some("mine".into()), draft }))
    };
    let lift = message!(v1::ReviseRequest {
        caller: caller.clone(),
        id: Some("lift".into()),
        target: "x".into(),
        action: "supersede".into(),
        reasoning: Some("Times change".into()),
    });
    block_on(async {
        let mut watch = client.watch(message!(v1::WatchRequest { caller: caller.clone() })).await.unwrap();
        assert_eq!(log("x").await.unwrap(), log("x").await.unwrap());
        assert_eq!(log("y").await.unwrap_err().to_string(), "another entry has the id mine");
        assert_eq!(client.call(lift.clone()).await.unwrap().record, client.call(lift).await.unwrap().record);
        assert_eq!([watch.next().await.unwrap().seq, watch.next().await.unwrap().seq], [1, 2]);

        let error = client.call(v1::BlameRequest::default()).await.unwrap_err();
        assert_eq!((error.kind(), error.hint()), (ErrorKind::Invalid, Some("set caller.folder")));
    });
    assert_eq!(project.list(&["history"], "/id"), ["lift", "mine"]);
}
