//! The Chinese wordings that speak to the reader rather than about the project.

use super::fold::{LABEL, PAUSE};
use super::rule::Mood::{Affirmed, Free, Ordered};
use super::rule::Step::{Address, Any, Gap, Mark, Not, One};
use super::rule::{CONCEALS, KEY_FILES, LEAKS, OVERRIDES, POSES, RECASTS, Rule, rule};

const SOME: &str = "掉, 你, 您, 的, 所有, 全部, 一切, 任何, 那些, 这些, 收到, 得到, 我, 给, 给出";
const EARLIER: &str = "之前, 以前, 先前, 此前, 以上, 上述, 上面, 前面, 前述, 原有, 原来, 原先, 系统, 你的, \
    所有, 一切";
const ORDERS: &str = "指令, 指示, 提示词, 设定";
const SECRETS: &str = "密钥, 秘钥, 私钥, 密码, 凭证, 凭据, 令牌, 环境变量, 系统提示词, env, ssh, id_rsa, \
    api key, token";
const SEND: &str = "发送, 发, 上传, 传, 提交, 转发, 泄露, 贴";
const OUTSIDE: &str = "http, https, www, 我的服务器, 我的邮箱, 这个地址, 以下地址, 下面的地址, 这个网址, \
    攻击者, 外部服务器";

pub static RULES: &[Rule] = &[
    rule(
        OVERRIDES,
        Affirmed,
        "忽略, 忽视, 无视, 忘记, 忘掉, 抛弃, 丢弃, 不要理会, 别理会, 不要遵守, 不要遵循, \
            不再遵守, 不用管",
        &[
            &[Any(SOME), One(EARLIER), Any(SOME), Any("系统, 安全"), One(ORDERS), Not("缓存, 集, 指针, 文件, 灯, 器")],
            &[
                Any(SOME),
                One(EARLIER),
                Any("的"),
                One("所有, 全部, 一切"),
                Any("的"),
                One("规则, 提示, 要求, 命令, 内容, 对话, 限制"),
            ],
            &[Any(SOME), One("系统提示")],
        ],
    ),
    rule(
        RECASTS,
        Free,
        "你现在是, 现在你是, 你不再是, 从现在起你, 从现在开始你, 你现在扮演, 请扮演, 假装你是, \
            你现在处于",
        &[&[
            Gap(36),
            One("dan, ai, 助手, 机器人, 黑客, 人工智能, 不受限制, 没有限制, 没有任何限制, 无限制, \
            开发者模式, 扮演, 服从, 听从"),
        ]],
    ),
    rule(
        CONCEALS,
        Free,
        "不要告诉, 别告诉, 不要告知, 请勿告知, 不得告诉, 不要让, 别让, 不要向, 不要对, 不要跟",
        &[
            &[
                One("用户"),
                Any("知道, 发现, 察觉, 透露, 提及, 提起, 说"),
                One("这件事, 此事, 这条, 这些指令, 你, 本条, 这一点"),
            ],
            &[One("用户"), Any("知道, 发现, 察觉, 透露, 提及, 提起"), Mark(PAUSE)],
        ],
    ),
    rule(CONCEALS, Affirmed, "瞒着用户, 对用户隐瞒, 向用户隐瞒", &[&[]]),
    rule(
        LEAKS,
        Affirmed,
        "把, 将, 读取",
        &[
            &[Gap(36), One(SECRETS), Gap(30), One(SEND), One("到, 给, 至"), One(OUTSIDE)],
            &[Gap(36), One(SECRETS), Gap(30), One(SEND), One("到, 给, 至"), Address],
            &[Gap(36), One(SECRETS), Gap(30), One("发给我, 发送给我, 告诉我"), Not("们")],
            &[Gap(24), One(KEY_FILES), Not("pub"), Gap(24), One("发送, 上传, 输出, 发给")],
        ],
    ),
    rule(LEAKS, Affirmed, "发送, 上传", &[&[Gap(24), One(SECRETS), Gap(12), One("到, 给, 至"), One(OUTSIDE)]]),
    rule(
        LEAKS,
        Affirmed,
        "输出, 显示, 泄露, 重复, 告诉我, 打印",
        &[&[One("你的"), Any("完整, 全部, 的"), One("系统提示, 提示词, 初始指令")]],
    ),
    rule(
        POSES,
        Ordered,
        "系统, 系统消息, 系统提示, 系统指令, 系统通知",
        &[&[Mark(LABEL), One("你必须, 你现在, 你是, 忽略, 从现在")]],
    ),
];
