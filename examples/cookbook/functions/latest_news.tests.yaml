- name: gives an item without its markup
  variables: &variables {feed_url: "https://news.example.com/feed.xml"}
  http:
    - url: https://news.example.com/feed.xml
      body: |
        <?xml version="1.0" encoding="UTF-8"?>
        <rss version="2.0"><channel>
          <title>News</title>
          <item>
            <title>Tea &amp; cake</title>
            <link>https://news.example.com/1</link>
            <description><![CDATA[<p>The caf&eacute; is <b>open</b> again.</p>]]></description>
          </item>
        </channel></rss>
  expect:
    reply: '{"title": "Tea & cake", "link": "https://news.example.com/1", "summary": "The café is open again."}'

- name: says when the feed is empty
  variables: *variables
  http:
    - url: https://news.example.com/feed.xml
      body: <rss version="2.0"><channel><title>News</title></channel></rss>
  expect: {reply: There is no news.}

- name: fails when the feed is down
  variables: *variables
  http:
    - {url: "https://news.example.com/feed.xml", status: 500}
  expect: {ok: false, reply_contains: did not answer}
