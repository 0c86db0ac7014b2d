// The page's words, in English and Chinese.
const WORDS = {
  playground: ["playground", "实验室"], otherLanguage: ["中文", "English"],
  step: ["Step", "单步演算"], learn: ["Learn", "观察训练"], table: ["Your table", "我的表格"],
  noServer: ["The server does not answer. Start it again with bpnn play.", "服务器没有响应，请重新运行 bpnn play。"],
  back: ["← Back", "← 上一步"], next: ["Next →", "下一步 →"], reset: ["Reset", "重置"],

  stage0: ["start", "开始"], stage1: ["hidden", "隐层"], stage2: ["outputs", "输出"], stage3: ["error", "误差"],
  stage4: ["output δ", "输出 δ"], stage5: ["hidden δ", "隐层 δ"], stage6: ["gradients", "梯度"], stage7: ["update", "更新"],
  about0: ["Step {step}. One sample goes in. Press Next to follow it, or click a weight for its chain rule.", "第 {step} 步。输入一个样本。点击“下一步”跟随计算，或点击某个权重查看其链式法则。"],
  about1: ["Each hidden unit adds up its weighted inputs and its bias (net), then squashes the sum (out).", "每个隐层单元把加权输入与偏置相加得到 net，再经激活函数得到 out。"],
  about2: ["The output units do the same with the hidden units' outputs.", "输出单元对隐层的输出做同样的计算。"],
  about3: ["Each output is compared with its target. Their errors add up to E = {error}.", "把每个输出与目标比较，误差之和为 E = {error}。"],
  about4: ["δ = ∂E/∂net says how the error changes with a unit's net input. It starts at the outputs.", "δ = ∂E/∂net 表示误差随单元净输入的变化率，从输出层开始计算。"],
  about5: ["A hidden unit's δ is the next layer's δs, weighted and added up, times its own slope.", "隐层单元的 δ 等于下一层各 δ 的加权和，再乘以自身的导数。"],
  about6: ["A weight's gradient is the δ at its end times the signal at its start.", "权重的梯度等于其终点的 δ 乘以其起点的信号。"],
  about7: ["Each weight moves against its gradient, and E goes from {error} to {after}. Next takes another step.", "每个权重沿梯度的反方向更新，E 由 {error} 变为 {after}。点击“下一步”继续迭代。"],
  chain: ["The chain rule for {name}", "{name} 的链式法则"], editAnything: ["Change any number", "可修改任意数值"],
  value: ["value", "当前值"], updated: ["new", "更新后"], target: ["target", "目标"], input: ["input", "输入"],
  biases: ["biases", "偏置"], held: ["held", "保持不变"], learned: ["updated", "参与更新"],

  data: ["Data and network", "数据与网络"], xor: ["XOR", "异或"], circle: ["Circle", "圆环"], spirals: ["Spirals", "双螺旋"], surface: ["Surface", "曲面"],
  hidden: ["hidden layers", "隐层单元数"], activation: ["activation", "激活函数"], steepness: ["steepness β", "陡度 β"], noise: ["noise", "噪声"],
  seed: ["seed", "随机种子"], speed: ["epochs a frame", "每帧轮数"], solver: ["solver", "训练算法"], loss: ["loss", "误差函数"],
  rate: ["learning rate η", "学习率 η"], penalty: ["L2 penalty", "L2 惩罚"], batch: ["batch", "批大小"], allRows: ["all points", "全部样本"],
  race: ["Race a second setting", "与另一组设置对比"], play: ["▶ Play", "▶ 运行"], pause: ["❚❚ Pause", "❚❚ 暂停"], oneEpoch: ["One epoch", "单轮"],
  tryThese: ["Try a race:", "试试对比："], presetLosses: ["squared against hybrid", "平方误差 对 混合误差"], presetSolvers: ["gd against lm", "gd 对 lm"],
  squaredError: ["Squared error by epoch", "平方误差随轮数的变化"], curveKey: ["solid: training points ● · dashed: test points ○", "实线：训练样本 ● · 虚线：测试样本 ○"],
  status: ["epoch {epoch} · training {train} · test {test}", "第 {epoch} 轮 · 训练 {train} · 测试 {test}"], right: [" · {share}% of test points right", " · 测试准确率 {share}%"],
  converged: [" · converged", " · 已收敛"], picture: ["The network and its output over the plane", "网络及其在平面上的输出"],

  drop: ["Drop a spreadsheet here, or click to choose one", "把表格拖到这里，或点击选择文件"],
  formats: ["CSV, text, XLSX, XLS, ODS, Parquet or .mat. It never leaves this computer.", "支持 CSV、文本、XLSX、XLS、ODS、Parquet 和 .mat。数据不会离开本机。"],
  read: ["{name}: {rows} rows and {width} columns", "{name}：{rows} 行，{width} 列"], gaps: [", {count} missing", "，缺失 {count}"],
  number: ["number", "数值"], category: ["category", "类别"], date: ["date", "日期"], time: ["time", "时间"], id: ["id", "编号"], ignore: ["ignore", "忽略"],
  readDifferently: ["Read it differently", "更改读取方式"], sheet: ["sheet", "工作表"], header: ["header's line (0: none)", "表头所在行（0 为无）"],
  encoding: ["encoding", "编码"], decimal: ["decimal mark", "小数点"], dates: ["date order", "日期顺序"], automatic: ["automatic", "自动"],
  task: ["predict", "预测类型"], regression: ["a number", "数值"], classification: ["a class", "类别"],
  effort: ["effort", "训练强度"], fast: ["fast", "快速"], normal: ["normal", "标准"], best: ["best", "最佳"], oneNetwork: ["one network's layers", "单个网络的隐层"],
  train: ["Train to predict {names}", "训练：预测 {names}"], stop: ["Stop", "停止"], noTarget: ["Mark a column as the target.", "请把一列设为目标。"],
  stopped: ["Stopped early; this is the best model so far. ", "已提前停止，这是目前最好的模型。"],
  scores: ["Scores", "得分"], sameCommand: ["The same on the command line", "等效命令"], takeAway: ["Download", "下载"],
  model: ["Model", "模型"], report: ["Report", "报告"], rows: ["Each row's prediction", "逐行预测"], exportAs: ["export as", "导出为"],
  secondFile: ["Predict a second file", "预测另一个文件"], predicted: ["Downloaded {rows} rows; {outside} outside the training range.", "已下载 {rows} 行，其中 {outside} 行超出训练范围。"],
  whatIf: ["What if?", "假设分析"], interval: ["90% interval", "90% 区间"],
};

export const language = () => document.documentElement.lang;

export const say = (key, values = {}) => WORDS[key][language() === "zh" ? 1 : 0].replace(/{(\w+)}/g, (_, name) => values[name]);

export function setLanguage(lang) {
  document.documentElement.lang = lang === "zh" ? "zh" : "en";
  for (const element of document.querySelectorAll("[data-word]")) element.textContent = say(element.dataset.word);
}
