package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/llm/scripted"
	"rubric/templates"
)

func TestALeadSwitchesAModelOnAndACoderReadsWhatItSaid(t *testing.T) {
	server := scripted.Start(t, scripted.Script{
		Names: []string{"paracetamol", "<b>Panadol</b>"}, Codes: []string{"N02BA01", "Z99ZZ99"}, Weight: scripted.Prefer("N02BE01"),
		Fits: func(entry string) bool { return strings.HasPrefix(entry, "N02") },
	})
	s := serveSite(t, apptest.WithModel(t, server.Config()), Config{})
	d := s.Code("Trial", "atc", "CMTRT,CMINDC\nwarfarin,\nFebrizol 500,fever\n")
	s.User("lena", account.Lead, d)
	page, lead := templates.MethodURL(d.StudyID), s.visit("lena")

	for _, form := range []url.Values{
		{"method": {"cascade"}, "model": {"another at http://127.0.0.1:1"}},
		{"method": {"cascade"}, "model": {server.Config().String()}, "cap": {"-1"}},
		{"method": {"cascade"}, "model": {server.Config().String()}, "cap": {"five"}},
		{"method": {"rag"}, "model": {server.Config().String()}},
	} {
		if status, body := lead.post(page, form); status < http.StatusBadRequest || status >= 500 || strings.Contains(body, scripted.Key) || len(server.Calls()) > 0 {
			t.Errorf("%v gave %d", form, status)
		}
	}

	b := s.browse().signIn("lena").open(fmt.Sprint("/studies/", d.StudyID)).follow("^Method$")
	b.see("Sent to http://127.0.0.1").see("up to 1 term, for about").follow("Test connection").see("Log-probabilities: yes")
	b.MustElement("[value=cascade]").MustClick()
	b.follow("Apply").see("The method is now cascade")
	s.Await(d)
	b.open(page).see("What runs have paid").shoot("method")
	b.open("/oversight").see(`Language model spend\s+Trial\s+\$0\.0*[1-9]`).shoot("spend")
	b.open(fmt.Sprint("/terms/", s.Term(d, "Febrizol 500").ID)).see("What the language model said").
		see("A scripted description").see("<b>Panadol</b>").see("Z99ZZ99").see("model's name for it").see("Some scripted reasoning").shoot("advice")
}
