from .extraction import extract as extract
from .fetching import fetch_page as fetch_page
from .fetching import fetch_wanted as fetch_wanted
from .items import PageItem as PageItem
from .items import PhotoItem as PhotoItem
from .report import CrawlReport as CrawlReport
from .runs import crawl as crawl
from .warc.cc_news import import_cc_news as import_cc_news
