package title

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A chineseVerb is a verb as typed, and as a title would put it.
type chineseVerb struct {
	verb
	typed, formal string
}

// Entries are typed=formal, marked as the English verbs are. Longer ones are tried first.
var chineseVerbs = sync.OnceValue(func() (verbs []chineseVerb) {
	for kind, list := range map[category]string{
		feature: `添加 增加 新增 加上=添加 加入=添加 加=添加 补充 补=补充 实现 實現 开发 创建 建立 新建 建=创建 编写 撰写 写=编写 寫=編寫 做=实现 搞=实现 弄=实现 生成 支持 接入 集成 对接 引入
			修改 改=修改 调整 更新 替换 换=替换 转换 转=转换 翻译 设置 搭建 搭=搭建 封装 导出 导入 显示 隐藏 禁用 启用 开启 关闭 限制 完善 完成 统计 爬取 抓取 画=绘制 add=添加 implement=实现 update=更新`,
		design:        `设计* 設計* 重新设计 规划 制定 构思`,
		fix:           `修复* 修復* 修正* 修好=修复* 修=修复* 解决* 解決* 排查 调试 定位 处理 恢复 回滚 fix=修复* debug=调试`,
		optimization:  `优化* 優化* 加速 加快 提升 提高 改进 改善 减少 降低 压缩 缩短`,
		refactoring:   `重构* 重構* 重写 升级 拆分 拆=拆分 简化 清理 整理 提取 抽取 重命名 迁移 删除 删=删除 移除 去掉=移除 refactor=重构*`,
		release:       `发布* 發布* 发=发布* 部署 上线 打包 deploy=部署`,
		research:      `调研* 研究* 调查* 对比 比较 推荐 评估 分析`,
		exploration:   `理解* 解释* 解釋* 讲解* 讲讲=讲解* 讲=讲解* 介绍* 说明* 了解* 总结 梳理 查找 找出 找=查找 搜索 列出 查看~ 看看=查看~ 看=查看~ 阅读~ 读=阅读~ 查=查看~ 运行? 跑=运行? 执行?`,
		review:        `审查* 评审* 审核* 检查 review=审查*`,
		testWork:      `测试* 测=测试*`,
		chore:         `安装 配置 合并 初始化 提交? 推送?`,
		documentation: `注释`,
	} {
		for entry := range strings.FieldsSeq(list) {
			typed, formal, _ := strings.Cut(strings.TrimRight(entry, "*~?"), "=")
			verbs = append(verbs, chineseVerb{markedVerb(kind, entry), typed, cmp.Or(formal, typed)})
		}
	}
	slices.SortFunc(verbs, func(a, b chineseVerb) int { return cmp.Or(len(b.typed)-len(a.typed), cmp.Compare(a.typed, b.typed)) })
	return verbs
})

var (
	chineseClauseEnd = pattern(`[，。！？；：]|[,;:!?] ?|\.$|然后|并且|顺便|但是|不过|所以|因为`)
	chineseLeadIn    = pattern(`^(?:(?i:hi|hello|hey|ok)\b|[你您]好[呀啊]?|哈喽|嗨|早上好|下午好|晚上好|在吗|好的|好了|嗯+|那么|那个|那就|对了|另外|还有|首先|接下来|现在|目前|最近|今天|其实|就是|谢谢你?|多谢|感谢|辛苦了?|不好意思|打扰了?|` +
		`[请請]问|請問|[请請](?:你|您)|麻烦[你您]?|拜托|劳驾|[你您]?(?:能不能|可不可以|能否|可以|能)(?:[帮幫给]我|帮忙)|能不能|可不可以|能否|[你您]?(?:[帮幫给替]我们?|[帮幫]忙)|我们?(?:想要|想|需要|要|希望|打算|准备|得)(?:请你|让你)?|想要?|需要|用户(?:反馈|反映)说?|怀疑是?|估计是|可能是|有没有(?:什么)?(?:好用的)?|` +
		`我们?(?:发现|觉得|感觉|注意到)|有没有办法|有(?:一?个)(?:问题|需求)$|(?:换|另外?|下)?一?个(?:问题|任务|话题|需求)$|新的?(?:任务|需求|问题)$|我们的|我的|我们|咱们|问一?下|知道|好像|似乎) ?`)
	// These are lead-ins only before a verb: 请求 is a noun, and 先进 an adjective.
	chineseWeakLeadIn = pattern(`^[请請先再就那来去你] ?`)
	chineseSmallTalk  = pattern(`^(?:好|对|是的?|不对|不是|不行|可以了?|行|继续|没问题|收到|明白了?|开始|再试一?次?|重试|你是谁|你能做什么|在不在|不错|很好|再见|搞定了?|是新手)$|^(?:不要|别|不用|先不管|我是)`)
	chineseParticles  = pattern(`(?:[吧吗嗎呢啊呀哈哦嘛了]|一下|好不好|可以|行不行|谢谢|[ ~～.])+$`)
	chineseMeasure    = pattern(`^(?:一下|下|掉|了)? ?(?:一个|一個|一份|一篇|一套|一些|几个|这个|這個|那个|这段|这些|个|個|些)?(?:简单的|里面的|其中的|我们的|我的)? ?`)
	chineseFiller     = pattern(`一下|这个|這個|那个|一个|一直|偶尔会?|总是|老是|经常|有时候?|突然|好像|特别|非常|有点|实在|到底|究竟|我们的|我的|帮我`)
	chineseQuantity   = pattern(`^(?:一下|下[^载单拉游]|一?[个個份篇套些]|几个|掉| ?[A-Za-z]|这|那)`)

	chineseDisposal = pattern(`^[把将將] ?(.+?) ?(?:都|全部|给)?(改成|改为|换成|替换[成为]|转换?[成为]|迁移到|升级到|重命名为|翻译成|拆分?成|移动?到|部署到|发布到|合并到|重构[成为]|设置?为|调整[为到]|抽成|封装成|加到|添加到)(.+)`)
	chineseTarget   = pattern(`^[给給为為在对往] ?(.+)`)
	chineseMeans    = pattern(`^(?:用|使用|基于) ?(.+)`)
	chinesePlace    = pattern(`(?:里面?|中|上面?|下面?)$`)

	chineseHowTo    = pattern(`^(.*?)(?:应该|该|要)?(?:怎么样?|怎麼|如何|怎样)(?:才能|去)?(.+)`)
	chineseHowWorks = pattern(`^(.+?)是?(?:怎么|如何|怎样)(?:工作|实现|运作|运行|处理)的?$`)
	chineseCompare  = pattern(`^(.+?[和与跟].+?)(?:之间)?(?:有什么|有啥|有何|的)(?:区别|差别|不同|优缺点)|^(?:应该|该)?(?:用|选)?(.+?)(?:还是|[和与跟])(.+?)(?:哪个|哪种|比较好|更好|好$)`)
	chineseWhat     = pattern(`^什么是(.+)|^(.+?)(?:是什么意思|是(?:怎么?|什么)样的|是什么|是啥|是干什么的|是干嘛的|是做什么的|有什么用|在哪里?.*)$`)
	chineseWhy      = pattern(`为什么会?|為什麼|为啥|怎么回事|是?什么原因|怎么办|怎么解决`)

	chineseSymptom = pattern(`报错|報錯|出错|失败|失敗|崩溃|崩了|闪退|挂了|白屏|空白|错误|錯誤|卡死|卡住|死锁|死循环|泄[漏露]|溢出|超时|异常|乱码|错位|错乱|丢失|失效|无效|不对|不正确|不一致|不准|有问题|没有?反应|没有?生效|没有?效果|` +
		`没有?(?:变|刷新|更新|显示|保存|跳转|收到|触发)|不生效|不显示|不工作|不起作用|不更新|无法|無法|不能|[^了]不了|不上|不开|不到|不通|不过|不出来|不起来|重复|(?i:bug|error|crash)|返回 ?[45]\d\d|[45]0\d`)
	chineseSlowness  = pattern(`(?:得|的时候|起来)?(?:太|很|特别|非常|有点|比较|好|越来越|这么|那么)(?:慢|卡)|卡顿|性能(?:很|太)?差`)
	chineseAboutDocs = pattern(`(?i)文档|文檔|注释|readme|changelog|教程|说明书`)
	chineseAboutTest = pattern(`(?:测试|測試|单测|测试用例)$`)
	chineseEmpty     = pattern(`(?i)问题|代码|错误|报错|东西|文件|这里|下面|上面|以下|如下|一下|什么|原因|怎么|[这那][个段些是]?|[它的了是有我你会还又]|bug|\s`)
	isChineseGeneric = oneOf("功能 问题 页面 代码 文件 一个 支持")
)
