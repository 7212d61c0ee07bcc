package io.penstock.connector.rest.paging;

import io.penstock.connector.rest.client.ApiRequest;
import io.penstock.connector.rest.client.ApiResponse;
import io.penstock.connector.rest.options.Paging;
import io.penstock.connector.rest.options.RestOptions;
import io.penstock.descriptor.settings.Settings;
import io.penstock.format.FormatKeys;
import io.penstock.format.infer.RecordSink;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** How far a {@link Pager} has come, and what the pages so far have said about their end. */
final class PagingState {

  /** Tokens that mark the end in some APIs, and are ordinary tokens in others. */
  static final Set<String> END_MARKERS = Set.of("0", "-1");

  /** An API that limits how far it pages usually stops at a multiple of one of these. */
  private static final int ROUND_RECORDS = 1000;

  private static final int ROUND_PAGES = 100;

  private final Endpoint endpoint;
  private final PageRequests requests;
  private final Paging paging;
  private final Settings pagingOptions;
  final RestSlice.@Nullable PageRange pageRange;
  final long end;
  final TotalCountCheck totals;
  final EmptyPageCheck emptyPageCheck;
  final ProgressCheck progress;

  /** The next page number or offset, counted from 0. */
  long nextIndex;

  long received;
  int pages;
  long fullPageSize;
  private @Nullable PageKeys keys;
  @Nullable ApiRequest lastWithRecords;

  /** The token that led to the current page. */
  String token = "";

  /** Whether the last page said that another follows. */
  boolean promisesMore;

  boolean promisedByFlag;

  /** Whether the same request gives page after page, as the server moves a cursor of its own. */
  boolean isScroll;

  PagingState(Endpoint endpoint, PageRequests requests, RestSlice.@Nullable PageRange pageRange) {
    this.endpoint = endpoint;
    this.pageRange = pageRange;
    paging = RestOptions.paging(endpoint.stream());
    pagingOptions = paging.settings();
    totals = new TotalCountCheck(endpoint, paging, pageRange);
    emptyPageCheck = new EmptyPageCheck(endpoint);
    nextIndex = pageRange == null ? 0 : pageRange.from();
    end = pageRange == null ? Long.MAX_VALUE : pageRange.to();
    fullPageSize = pageRange == null ? 0 : pageRange.first().records();
    progress = new ProgressCheck(pageRange != null && nextIndex > 0 ? pageRange.first() : null);
    this.requests = requests;
  }

  boolean startsLater() {
    return pageRange != null && pageRange.from() > 0;
  }

  boolean isLaterPage() {
    return pages > 1 || startsLater();
  }

  boolean followsEndMarker() {
    return END_MARKERS.contains(token) && !promisedByFlag;
  }

  boolean mayBeAtLimit() {
    return recordsBefore() % ROUND_RECORDS == 0 || (pages - 1) % ROUND_PAGES == 0;
  }

  boolean followsShortPage() {
    PageTally previous = progress.previous();
    return previous != null && previous.size() < fullPageSize;
  }

  /** Called on the last page, with the number of pages requested. */
  void checkComplete(long count, ApiRequest request, ApiResponse reply) {
    totals.checkComplete(received, request, reply);
    if (paging.kind() == Paging.Kind.PAGE && paging.guessesTotal()) {
      emptyPageCheck.checkIsLast(
          count + Math.max(0, pagingOptions.get(Paging.FIRST) - 1), request, reply);
    }
  }

  /** True unless a total or a short page has shown that the records have ended. */
  boolean mayHaveMore() {
    boolean isBelowTotal =
        totals.known().filter(total -> recordsBefore() >= total && total > fullPageSize).isEmpty();
    return isBelowTotal && (promisesMore || !followsShortPage());
  }

  private long recordsLeftInRange() {
    return paging.kind() == Paging.Kind.OFFSET ? end - nextIndex : Long.MAX_VALUE;
  }

  PageTally tally(Page page, RecordSink records, Predicate<RecordSink> filter) {
    PageTally tally =
        new PageTally(
            pagingOptions.find(Paging.FIELD).map(field -> new PageKeys(field, keys)).orElse(null),
            recordsLeftInRange(),
            progress.recordsToKeep(),
            filter);
    records.setFilter(tally);
    boolean breaksPromise = promisedByFlag && requests.saysMore(page) == null;
    if (!emptyPageCheck.omitsEmptyList(page, isLaterPage(), breaksPromise)) {
      page.readInto(records);
    }
    return tally;
  }

  /** Counts a page's records without loading them. */
  PageTally peek(Page page) {
    return tally(page, sampling(), record -> false);
  }

  /** Like {@link #peek}, but stops at the first record. */
  PageTally peekStart(Page page) {
    return tally(
        page,
        sampling(),
        record -> {
          record.stopAt(0);
          return false;
        });
  }

  private RecordSink sampling() {
    return RecordSink.sampling(FormatKeys.options(endpoint.stream()), Map.of());
  }

  void advance(Page page, PageTally tally) {
    if (tally.keys().filter(PageKeys::mayHaveSkipped).isPresent()) {
      throw page.failure(
          "starts after a value of `%s` that several records share, so some may be skipped"
              .formatted(pagingOptions.get(Paging.FIELD)),
          "Set `field` to a unique field, or use another kind of paging.");
    }
    keys = tally.keys().orElse(null);
    received += Math.min(tally.received(), recordsLeftInRange());
    fullPageSize = Math.max(fullPageSize, tally.size());
    nextIndex += paging.kind() == Paging.Kind.OFFSET ? tally.received() : 1;
  }

  /** How many records precede the next page, including those of earlier chunks. */
  long recordsBefore() {
    return received
        + (pageRange == null
            ? 0
            : pageRange.from()
                * (paging.kind() == Paging.Kind.PAGE ? pageRange.first().records() : 1));
  }
}
