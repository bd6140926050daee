package services

// forgePayload holds what is used of an event of GitHub's or Gitea's. Each event fills in a few fields.
type forgePayload struct {
	event string

	Action       string  `json:"action"`
	Sender       account `json:"sender"`
	Organization account `json:"organization"`
	Repository   item    `json:"repository"`

	// Issues, pull requests and discussions, and what is done to them.
	Issue       item    `json:"issue"`
	PullRequest item    `json:"pull_request"`
	Discussion  item    `json:"discussion"`
	Comment     item    `json:"comment"`
	Review      item    `json:"review"`
	Label       item    `json:"label"`
	Milestone   item    `json:"milestone"`
	Assignee    account `json:"assignee"`
	Reviewer    account `json:"requested_reviewer"`

	// Pushes, branches and tags.
	Ref        string `json:"ref"`
	RefType    string `json:"ref_type"`
	After      string `json:"after"`
	Forced     bool   `json:"forced"`
	Compare    string `json:"compare"`
	CompareURL string `json:"compare_url"`
	// Commits are only counted, so thousands take no memory.
	Commits      []struct{} `json:"commits"`
	TotalCommits int        `json:"total_commits"`
	HeadCommit   struct {
		Message string `json:"message"`
		Author  item   `json:"author"`
	} `json:"head_commit"`

	// CI. A commit's status has its fields at the top.
	CheckRun         item   `json:"check_run"`
	CheckSuite       item   `json:"check_suite"`
	WorkflowRun      item   `json:"workflow_run"`
	WorkflowJob      item   `json:"workflow_job"`
	Deployment       item   `json:"deployment"`
	DeploymentStatus item   `json:"deployment_status"`
	SHA              string `json:"sha"`
	State            string `json:"state"`
	Context          string `json:"context"`
	Description      string `json:"description"`
	TargetURL        string `json:"target_url"`

	// The subjects of rarer events.
	Release     item    `json:"release"`
	Alert       item    `json:"alert"`
	Advisory    item    `json:"security_advisory"`
	Package     item    `json:"package"`
	Project     item    `json:"project"`
	Column      item    `json:"project_column"`
	Forkee      item    `json:"forkee"`
	Team        item    `json:"team"`
	Rule        item    `json:"rule"`
	Key         item    `json:"key"`
	Pages       [1]item `json:"pages"`
	Member      account `json:"member"`
	BlockedUser account `json:"blocked_user"`
	Membership  item    `json:"membership"`
	Invitation  account `json:"invitation"`
}

// maxLabels is how many of a topic's labels are read.
const maxLabels = 6

type label struct {
	Name string `json:"name"`
}

type account struct {
	Login string `json:"login"`
	Page  string `json:"html_url"`
}

// item is any of a forge's things. They name their common fields alike.
type item struct {
	ID       int64   `json:"id"`
	Number   int     `json:"number"`
	Page     string  `json:"html_url"`
	Name     string  `json:"name"`
	FullName string  `json:"full_name"`
	Title    string  `json:"title"`
	Summary  string  `json:"summary"`
	Tag      string  `json:"tag_name"`
	Body     string  `json:"body"`
	Content  string  `json:"content"`
	User     account `json:"user"`
	Author   account `json:"author"`
	State    string  `json:"state"`

	Labels [maxLabels]label `json:"labels"`

	// AsPull is set in an issue that is a pull request.
	AsPull *struct{} `json:"pull_request"`
	Merged bool      `json:"merged"`
	Head   struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	} `json:"head"`

	// Where a comment on code is.
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Commit string `json:"commit_id"`

	// Of a run of CI, or a deployment.
	Conclusion  string `json:"conclusion"`
	HeadBranch  string `json:"head_branch"`
	HeadSHA     string `json:"head_sha"`
	Environment string `json:"environment"`
	TargetURL   string `json:"target_url"`

	// Of an alert, or an advisory.
	References [1]struct {
		URL string `json:"url"`
	} `json:"references"`
	Advisory struct {
		Summary string `json:"summary"`
	} `json:"security_advisory"`
	Rule struct {
		Description string `json:"description"`
	} `json:"rule"`
	Affected string `json:"affected_package_name"`
}
