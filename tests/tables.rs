//! Importing CSV as spreadsheets save it.

use serde_json::json;

use crate::support::*;

const CLEAN: &str = "type,entity,reasoning,created_at,tags,ticket\n\
    add,users.token,\"Two lines,\nand café\",2026-03-04,\"auth, mobile\",7\n\
    revert,users.token,Needed a write,2026-03-14,,\n";

#[test]
fn a_saved_sheet_is_the_clean_file() {
    let project = Project::new();
    project.write("clean.csv", CLEAN);
    assert_eq!(project.json(&["import", "clean.csv"]), counts(2, 0, 0));
    let first = &project.json(&["blame", "users.token"])["trail"][0];
    assert_eq!([&first["tags"], &first["metadata"]], [&json!(["auth", "mobile"]), &json!({ "ticket": "7" })]);

    let german = "\u{feff}sep=;\nOur \"decisions;;;;;\n\nType;Entity;Reason;Date;Tags;Ticket;\n\
        Add;users.token;\"Two lines,\nand café\";04.03.2026;auth, mobile;7;\n;;;;;;\n\
        Revert; users.token ;Needed a write;14.03.2026\n";
    let american = "TYPE\tENTITY\tREASONING\tCreated At\tTAGS\tTICKET\n\
        add\tusers.token\t\"Two lines,\nand café\"\t3/4/26 12:00 AM\tauth; mobile\t7\n\
        revert\tusers.token\tNeeded a write\t3/14/26 0:00\t\t\n";
    let utf16 = format!("\u{feff}{american}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [german.replace('\n', "\r\n").into_bytes(), CLEAN.replace('\n', "\r").into_bytes(), utf16] {
        assert_eq!(project.ctl_with_stdin(&["import", "-", "--json"], saved).json(), counts(0, 2, 0));
    }
}

#[test]
fn what_is_unclear_is_named_by_its_line() {
    let project = Project::new();
    let rows: [&[u8]; 8] = [
        b"type,entity,reasoning,created_at",
        b"add,good,\"Two\r\nlines\",",
        b"",
        b"add,a,,03/04/2026",
        b"add,b,,46095",
        b"add,c,caf\xe9,",
        b"add,d,One, two,2026-03-14",
        b"add,e,\"Open,\r\nadd,f,,",
    ];
    project.write("in.csv", rows.join(&b"\r\n"[..]));
    let ran = project
        .ctl(&["import", "in.csv"])
        .fails(1, r#"in.csv:5: created_at: "03/04/2026" may be 2026-04-03 or 2026-03-04"#);
    assert_has(
        &ran.stderr,
        &[":6: created_at: \"46095\" is a number", ":7: the line is not UTF-8", ":8: cell 5", ":9: a quotation mark"],
    );
    assert_eq!(project.told(), ["add good"]);

    for (table, cause) in
        [("what,why\nx,y\n", "no line names the columns"), ("type,entity,Type\n", "has \"type\" twice")]
    {
        project.write("in.csv", table);
        project.ctl(&["import", "in.csv"]).fails(1, cause);
    }
}
