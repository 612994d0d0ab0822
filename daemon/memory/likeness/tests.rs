use super::*;

fn is_repeat(a: &str, b: &str) -> bool {
    normal(a) == normal(b)
}

fn is_near(a: &str, b: &str) -> bool {
    Shingles::of(a).is_near(&Shingles::of(b))
}

fn share_a_band(a: &str, b: &str) -> bool {
    let theirs = Shingles::of(b).bands();
    Shingles::of(a).bands().iter().any(|key| theirs.contains(key))
}

#[track_caller]
fn check(relation: fn(&str, &str) -> bool, expected: bool, pairs: &[(&str, &str)]) {
    let wrong: Vec<_> = pairs.iter().filter(|(a, b)| [relation(a, b), relation(b, a)] != [expected; 2]).collect();
    assert!(wrong.is_empty(), "expected {expected} for {wrong:#?}");
}

#[test]
fn a_repeat_differs_in_case_spacing_width_or_punctuation() {
    let pairs = [
        ("Use Redis.", "  use\tREDIS\n"),
        ("Use Redis, not files; it's fast!", "Use Redis not files. It’s fast..."),
        ("Reason: speed — nothing else", "reason speed,nothing else?"),
        ("Ｕｓｅ　Ｒｅｄｉｓ　１．５！", "use redis 1.5"),
        ("Wait 30 s if n >= 2", "wait 30s if n>=2."),
        ("Use C++.", "use c++"),
        ("Café", "CAFE\u{301}"),
        ("使用 Redis，因为：它很快。", "使用redis,因为它很快"),
        ("原因：Redis、Kafka 太重！", "原因 Redis Kafka太重"),
        ("ﾃﾞｰﾀ", "データ"),
    ];
    check(is_repeat, true, &pairs);
    check(is_near, true, &pairs);
}

#[test]
fn a_correction_is_no_repeat() {
    let pairs = [
        ("Use Redis", "Do not use Redis"),
        ("30 s", "10 s"),
        ("n >= 2", "n <= 2"),
        ("1.5", "15"),
        ("1.5", "1 5"),
        ("1,5", "15"),
        ("1, 5", "15"),
        ("wait .5", "wait 5"),
        ("-1", "1"),
        ("2³", "23"),
        ("5%", "5"),
        ("a.b", "ab"),
        ("a.b", "a b"),
        ("a::b", "a:b"),
        ("a?.b", "a.b"),
        ("a != b", "a = b"),
        ("a!=b", "a=b"),
        ("if !ready", "if ready"),
        ("C++", "C"),
        ("C#", "C"),
        ("now here", "nowhere"),
        ("git add .", "git add"),
        ("cd ..", "cd ."),
        ("split(\",\")", "split(\";\")"),
        ("call `save! user`", "call `save user`"),
        ("(a + b) * c", "a + b * c"),
        ("使用 Redis", "不使用 Redis"),
        ("不，用 Redis", "不用 Redis"),
        ("提交.env", "提交env"),
    ];
    check(is_repeat, false, &pairs);
}

#[test]
fn a_rewording_a_reordering_and_a_small_elaboration_are_near() {
    let pairs = [
        ("Use Redis for the session cache because it is fast", "Since it's fast, sessions are cached in Redis"),
        ("Retry failed uploads three times", "A failing upload is retried three times, with backoff"),
        ("We chose SQLite: one file, no server to run", "SQLite was picked as it is one file and runs no server"),
        ("Store money as integer cents", "Store money as integer cents to avoid rounding errors"),
        ("The payment API times out after 30 s", "The payment API times out after 10 s"),
        ("使用 Redis 缓存会话，因为速度快", "由于速度快，会话缓存采用 Redis"),
        ("金额以整数分存储", "金额以整数分存储，避免误差"),
        ("上传失败时最多重试三次", "上传失败后重试，最多三次"),
    ];
    check(is_near, true, &pairs);
    check(share_a_band, true, &pairs);
}

#[test]
fn a_topic_in_common_is_not_enough() {
    let pairs = [
        ("Use Redis for the session cache", "Use Redis for the rate limiter"),
        ("Use Redis", "Use Postgres"),
        ("Use Redis", "Redis loses writes on failover, so keep orders out of it"),
        ("Index users.email for the login query", "Lowercase users.email before it is saved"),
        ("使用 Redis 缓存会话，因为速度快", "使用 Redis 做接口限流，因为有原子操作"),
        ("用户表的邮箱字段需要唯一索引", "用户表的密码字段需要加盐哈希"),
        ("It is so", "We do"),
        ("", ""),
    ];
    check(is_near, false, &pairs);
}

#[test]
fn bands_find_nearly_all_near_pairs_and_few_others() {
    let words = |from: usize, count| (from..from + count).map(|word| format!("{word} ")).collect::<String>();
    let found = |moved| (0..300).filter(|n| share_a_band(&words(n * 99, 20), &words(n * 99 + moved, 20))).count();
    // 15 shared words of 25 are the least that is near.
    check(is_near, true, &[(&words(0, 20), &words(5, 20))]);
    check(is_near, false, &[(&words(0, 20), &words(6, 20))]);
    assert!(found(5) >= 291, "{}", found(5));
    assert!(found(17) <= 3, "{}", found(17));
}

#[test]
fn bands_are_the_same_everywhere() {
    assert_eq!(Shingles::of("Cache sessions 缓存会话").bands()[1], 17572260166242337874);
}
