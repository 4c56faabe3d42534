package web

import "rubric/internal/account"

// anyone marks the routes that need no sign-in.
const anyone account.Role = "anyone"

// route is an address, with the least role that may ask for it. The services
// check roles again, and check membership of the study.
type route struct {
	method, pattern string
	role            account.Role
	handle          func(*request) error
}

var routes = []route{
	{"GET", "/login", anyone, showLogin},
	{"POST", "/login", anyone, submitLogin},
	{"POST", "/logout", account.Reader, submitLogout},
	{"GET", "/join/{token}", anyone, showJoin},
	{"POST", "/join/{token}", anyone, submitJoin},
	{"GET", "/sso", anyone, beginSSO},
	{"GET", "/sso/callback", anyone, finishSSO},

	{"GET", "/account", account.Reader, showAccount},
	{"POST", "/account/password", account.Reader, submitPassword},
	{"POST", "/account/sso", account.Reader, linkSSO},
	{"POST", "/account/tokens", account.Reader, submitToken},
	{"POST", "/account/tokens/{apitoken}/revoke", account.Reader, revokeToken},

	{"GET", "/users", account.Admin, showUsers},
	{"POST", "/users/invite", account.Admin, submitInvite},
	{"POST", "/users/withdraw", account.Admin, withdrawInvitations},
	{"POST", "/users/{user}/role", account.Admin, submitRole},
	{"POST", "/users/{user}/active", account.Admin, submitActive},
	{"POST", "/users/{user}/reset", account.Admin, submitReset},

	{"GET", "/system", account.Admin, showSystem},
	{"POST", "/jobs/{job}/retry", account.Admin, retryJob},
	{"GET", "/audit", account.Admin, showTrail},
	{"GET", "/audit/export", account.Admin, downloadTrail},
	{"GET", "/studies/{study}/audit", account.Reader, showTrail},
	{"GET", "/studies/{study}/audit/export", account.Reader, downloadTrail},

	{"GET", "/dictionaries", account.Reader, showDictionaries},
	{"POST", "/dictionaries", account.Lead, submitDictionary},
	{"POST", "/dictionaries/fetch", account.Lead, fetchDictionary},
	{"POST", "/dictionary-imports/{import}/cancel", account.Lead, cancelDictionaryImport},
	{"GET", "/dictionaries/{dictionary}", account.Reader, showDictionary},

	{"GET", "/", account.Reader, showStudies},
	{"GET", "/studies/{study}", account.Reader, showStudy},
	{"POST", "/studies/{study}/members", account.Lead, submitMember},
	{"GET", "/studies/{study}/method", account.Lead, showMethod},
	{"POST", "/studies/{study}/method", account.Lead, submitMethod},
	{"POST", "/studies/{study}/method/test", account.Lead, testModel},
	{"POST", "/samples", account.Lead, loadSample},

	{"GET", "/uploads/new", account.Lead, showUploadForm},
	{"POST", "/uploads", account.Lead, submitUpload},
	{"GET", "/uploads/{upload}", account.Lead, showUpload},
	{"POST", "/uploads/{upload}", account.Lead, submitItem},
	{"GET", "/uploads/{upload}/{item}", account.Lead, showUpload},
	{"POST", "/uploads/{upload}/{item}", account.Lead, submitItem},
	{"GET", "/datasets/{dataset}/sponsor", account.Reader, showSponsorCoding},
	{"POST", "/datasets/{dataset}/sponsor", account.Lead, submitSponsorPolicy},
	{"GET", "/datasets/{dataset}/version", account.Reader, showUpgrade},
	{"POST", "/datasets/{dataset}/version", account.Lead, submitUpgrade},

	{"GET", "/exports", account.Reader, showExports},
	{"GET", "/exports/new", account.Reader, showExportForm},
	{"POST", "/exports", account.Reader, submitExport},
	{"GET", "/exports/{export}", account.Reader, showExport},
	{"GET", "/exports/{export}/files/{file}", account.Reader, downloadExportFile},
	{"GET", "/exports/{export}/zip", account.Reader, downloadExportZip},
	{"GET", "/datasets/{dataset}/export", account.Reader, downloadExport},

	{"GET", "/datasets/{dataset}", account.Reader, showDataset},
	{"POST", "/datasets/{dataset}/run", account.Lead, startRun},
	{"POST", "/datasets/{dataset}/cancel", account.Lead, cancelRun},

	{"GET", "/datasets/{dataset}/threshold", account.Lead, showThreshold},
	{"POST", "/datasets/{dataset}/threshold", account.Lead, changeThreshold(submitThreshold)},
	{"POST", "/datasets/{dataset}/threshold/sampling", account.Lead, changeThreshold(submitSampling)},
	{"POST", "/datasets/{dataset}/threshold/labels", account.Lead, changeThreshold(submitLabels)},
	{"POST", "/datasets/{dataset}/threshold/try", account.Lead, changeThreshold(tryLabels)},
	{"GET", "/dictionaries/{dictionary}/threshold", account.Lead, showThreshold},
	{"POST", "/dictionaries/{dictionary}/threshold", account.Lead, changeThreshold(submitThreshold)},
	{"POST", "/dictionaries/{dictionary}/threshold/sampling", account.Lead, changeThreshold(submitSampling)},
	{"POST", "/dictionaries/{dictionary}/threshold/labels", account.Lead, changeThreshold(submitLabels)},
	{"POST", "/dictionaries/{dictionary}/threshold/try", account.Lead, changeThreshold(tryLabels)},

	{"GET", "/notes/new", account.Lead, showNotesForm},
	{"POST", "/notes", account.Lead, submitNotes},
	{"POST", "/notes/sample", account.Lead, loadSampleNotes},
	{"GET", "/datasets/{dataset}/notes", account.Reader, showNotes},
	{"GET", "/datasets/{dataset}/notes/export", account.Reader, downloadNotes},
	{"GET", "/datasets/{dataset}/notes/next", account.Coder, takeNote},
	{"POST", "/datasets/{dataset}/notes/confidence", account.Lead, submitNotesConfidence},
	{"GET", "/notes/{note}", account.Reader, showNote},
	{"POST", "/notes/{note}", account.Coder, submitNoteStep},

	{"GET", "/oversight", account.Lead, showDashboard},
	{"GET", "/oversight/consistency", account.Lead, showConsistency},
	{"POST", "/oversight/consistency", account.Lead, submitConsistency},
	{"GET", "/oversight/disputes", account.Lead, showDisputes},
	{"POST", "/oversight/disputes", account.Lead, submitRuling},
	{"GET", "/studies/{study}/lock", account.Lead, showLock},
	{"POST", "/studies/{study}/lock", account.Lead, submitLock},
	{"GET", "/terms/{term}/history", account.Reader, showTermHistory},
	{"GET", "/datasets/{dataset}/history", account.Reader, showRecordHistory},
	{"GET", "/blind", account.Coder, showNextBlind},
	{"GET", "/blind/{term}", account.Coder, showBlind},
	{"POST", "/blind/{term}", account.Coder, submitBlind},

	{"GET", "/review", account.Coder, showQueue},
	{"GET", "/terms/{term}", account.Reader, showTerm},
	{"GET", "/terms/{term}/choices", account.Reader, showChoices},
	{"POST", "/terms/{term}", account.Coder, submitDecision},
	{"POST", "/acts/{act}/undo", account.Coder, submitUndo},
	{"GET", "/datasets/{dataset}/terms", account.Reader, showTable},
	{"POST", "/datasets/{dataset}/terms", account.Coder, submitBulk},
	{"GET", "/datasets/{dataset}/queries", account.Reader, showQueries},
	{"GET", "/datasets/{dataset}/queries/sheet", account.Reader, downloadQueries},
	{"POST", "/datasets/{dataset}/queries", account.Coder, submitAnswers},
	{"GET", "/datasets/{dataset}/learning", account.Lead, showLearning},
	{"POST", "/datasets/{dataset}/learning", account.Lead, submitReviewRules},
	{"POST", "/datasets/{dataset}/learning/ranker", account.Lead, submitRanker},
	{"POST", "/datasets/{dataset}/learning/refit", account.Lead, submitRefit},
	{"GET", "/datasets/{dataset}/feedback", account.Lead, downloadFeedback},

	{"GET", "/synonyms", account.Reader, showSynonyms},
	{"POST", "/synonyms", account.Lead, submitSynonym},
	{"POST", "/synonyms/import", account.Lead, submitSynonymFile},
	{"GET", "/synonyms/export", account.Lead, downloadSynonyms},
	{"POST", "/synonyms/{synonym}", account.Lead, submitSynonymRuling},
}
