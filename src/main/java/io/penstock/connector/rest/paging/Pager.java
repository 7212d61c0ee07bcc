package io.penstock.connector.rest.paging;

import io.penstock.PenstockException;
import io.penstock.RefusedRowsException;
import io.penstock.connector.rest.client.ApiRequest;
import io.penstock.connector.rest.client.ApiResponse;
import io.penstock.connector.rest.client.ResponseSource;
import io.penstock.connector.rest.client.RetryingTransport;
import io.penstock.connector.rest.options.Paging;
import io.penstock.connector.rest.options.ParamValue;
import io.penstock.connector.rest.options.RestOptions;
import io.penstock.connector.rest.paging.RestSlice.FirstPage;
import io.penstock.descriptor.settings.Settings;
import io.penstock.format.FormatKeys;
import io.penstock.format.infer.RecordSink;
import io.penstock.spi.ResponseStore;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Follows a request's pagination to the last page, and fails if the pages seem to end early. */
public final class Pager {

  private final Endpoint endpoint;
  private final PageRequests requests;
  private final Paging paging;
  private final Settings pagingOptions;
  private final PagingState state;
  private final PastTheEndCheck pastTheEnd;
  private final EndProbe probe;
  private final Set<String> requested = new HashSet<>();
  private boolean canResume;

  /** A possible end marker that was sent, and gave records. */
  private @Nullable String usedMarker;

  /** Whether a request may have reached the server twice. In a scroll, that skips a page. */
  private boolean hasRepeatedRequest;

  private @Nullable Instant serverTime;

  public Pager(
      Endpoint endpoint, Map<String, ParamValue> values, RestSlice.@Nullable PageRange pageRange) {
    this.endpoint = endpoint;
    requests = new PageRequests(endpoint, values);
    paging = RestOptions.paging(endpoint.stream());
    pagingOptions = paging.settings();
    probe = new EndProbe(endpoint);
    canResume = paging.mayResume() && !endpoint.isChild();
    state = new PagingState(endpoint, requests, pageRange);
    pastTheEnd = new PastTheEndCheck(endpoint, paging, requests, probe, state);
  }

  /** A checksum of each record on the first page. */
  public static Set<Long> firstRecords(Endpoint endpoint, Map<String, ParamValue> values) {
    Set<Long> checksums = new HashSet<>();
    Predicate<RecordSink> collect =
        record -> {
          CRC32C checksum = new CRC32C();
          record.updateChecksum(checksum);
          checksums.add(checksum.getValue());
          return false;
        };
    new Pager(endpoint, values, null)
        .read(
            RecordSink.sampling(FormatKeys.options(endpoint.stream()), Map.of()),
            collect,
            () -> true);
    return checksums;
  }

  /** Reads until the pages end, {@code records} is full, or {@code enough} is true after a page. */
  public void read(RecordSink records, Predicate<RecordSink> filter, BooleanSupplier enough) {
    Optional<ApiRequest> next = Optional.of(firstRequest());
    while (next.isPresent()) {
      ApiRequest request = next.get();
      ResponseSource responses = endpoint.responses();
      boolean wasReplaying = state.pages > 0 && responses.isReplaying();
      try (ApiResponse reply = fetch(request)) {
        serverTime =
            serverTime != null ? serverTime : RetryingTransport.serverTime(reply).orElse(null);
        boolean resumes = wasReplaying && !responses.isReplaying();
        hasRepeatedRequest |= resumes || (reply.isSecondTry() && state.pages > 0);
        next =
            resumes
                ? readFirstNewPage(request, reply, records, filter)
                : readPage(request, reply, records, filter);
        responses.accept(request, reply, canResume && next.isPresent());
      }
      if (enough.getAsBoolean()) {
        return;
      }
    }
  }

  /** A later page that might be an end or a fault is requested again, and that answer counts. */
  private ApiResponse fetch(ApiRequest request) {
    ApiResponse reply = endpoint.responses().fetch(request);
    if (!(state.pages > 0 || state.startsLater())
        || endpoint.responses().isReplaying()
        || !isDoubtfulEnd(request, reply)) {
      return reply;
    }
    hasRepeatedRequest |= reply.isSecondTry();
    reply.close();
    ApiResponse second = probe.fetchAgain(request);
    hasRepeatedRequest |= !isDoubtfulEnd(request, second);
    return second;
  }

  private boolean isDoubtfulEnd(ApiRequest request, ApiResponse reply) {
    return probe.isShortAnd(
        request,
        reply,
        page ->
            requests.saysMore(page) == null
                && (page.lacksRecords()
                    || reply.body().size() == 0
                    || (state.promisedByFlag && state.peekStart(page).size() == 0))
                && requests
                    .pointedTo(page)
                    .map(ApiRequest::identity)
                    .filter(next -> !requested.contains(next) && !next.equals(request.identity()))
                    .isEmpty());
  }

  /** An API answers an expired token with an error, with its first page or with nothing. */
  private Optional<ApiRequest> readFirstNewPage(
      ApiRequest request, ApiResponse reply, RecordSink records, Predicate<RecordSink> filter) {
    long before = state.received;
    Optional<ApiRequest> next;
    try {
      next = readPage(request, reply, records, filter);
    } catch (RefusedRowsException e) {
      throw e;
    } catch (PenstockException e) {
      throw new ResponseStore.StartOverException("its token may have expired: " + e.getMessage());
    }
    if (state.received == before) {
      throw new ResponseStore.StartOverException(
          "the page after its staged ones is empty, so its token may have expired");
    }
    return next;
  }

  /** How many of this chunk's records arrived, including those that were filtered out. */
  public long received() {
    return state.received;
  }

  /** The server's time in its first response. */
  public Optional<Instant> serverTime() {
    return Optional.ofNullable(serverTime);
  }

  /** A summary of the first page, if it had records and a total. */
  public Optional<FirstPage> firstPage() {
    return state
        .progress
        .first()
        .flatMap(
            page ->
                state
                    .totals
                    .known()
                    .map(total -> new FirstPage(page.received(), page.checksum(), total)));
  }

  public ApiRequest firstRequest() {
    return paging.isNumbered() ? requests.numbered(state.nextIndex) : requests.request(null);
  }

  private Optional<ApiRequest> readPage(
      ApiRequest request, ApiResponse reply, RecordSink records, Predicate<RecordSink> filter) {
    requested.add(request.identity());
    state.pages++;
    if (pastTheEnd.endsByStatus(request, reply)) {
      return Optional.empty();
    }
    Page page = new Page(endpoint, request, reply, state.isLaterPage());
    if (pastTheEnd.endsByRepeating(page)) {
      state.checkComplete(state.nextIndex, request, reply);
      return Optional.empty();
    }
    state.totals.observe(page, state.recordsBefore());
    PageTally tally = state.tally(page, records, filter);
    if (records.isFull()) {
      return Optional.empty();
    }
    state.emptyPageCheck.observe(page, tally.size() > 0);
    state.lastWithRecords = tally.received() > 0 ? request : state.lastWithRecords;
    state.progress.observe(
        page, tally, Boolean.TRUE.equals(requests.saysMore(page)), () -> peekAgain(request));
    state.advance(page, tally);
    if (state.nextIndex >= state.end) {
      return Optional.empty();
    }
    Optional<ApiRequest> next = next(page, tally);
    boolean isSameRequest =
        paging.kind() != Paging.Kind.KEYSET
            && state.pages > 1
            && next.filter(same -> same.identity().equals(request.identity())).isPresent();
    boolean scrolls = isSameRequest && tally.received() > 0;
    if (scrolls || state.isScroll) {
      checkNoPageSkipped(page);
    }
    state.token = requests.token(page);
    if (scrolls) {
      state.isScroll = true;
    } else if (tally.received() == 0
        && requests.saysMore(page) == null
        && next.filter(again -> requested.contains(again.identity())).isPresent()) {
      next = Optional.empty();
    }
    canResume &= !state.isScroll && next.filter(requests::hasPageNumber).isEmpty();
    if (next.isEmpty()) {
      state.checkComplete(state.nextIndex, request, reply);
    } else if (requested.contains(next.get().identity()) && !scrolls) {
      String advice = "Check `paging`; if a flag marks the last page, name it as `more`.";
      throw page.failure("leads back to a page that was read, so paging would never end", advice);
    }
    return next;
  }

  private void checkNoPageSkipped(Page page) {
    if (hasRepeatedRequest) {
      throw EmptyPageCheck.retryable(
          page.failure(
              "may have skipped a page, because a request of its scroll had to be sent twice",
              "Run again."));
    }
  }

  private Optional<PageTally> peekAgain(ApiRequest request) {
    if (state.isScroll || endpoint.responses().isReplaying()) {
      return Optional.empty();
    }
    try (ApiResponse reply = endpoint.responses().fetch(request)) {
      return Optional.of(state.peek(new Page(endpoint, request, reply, true)));
    }
  }

  private Optional<ApiRequest> next(Page page, PageTally tally) {
    Boolean more = requests.saysMore(page);
    state.promisedByFlag = Boolean.TRUE.equals(more);
    if (Boolean.FALSE.equals(more) || (paging.kind() == Paging.Kind.NONE && endpoint.isPaged())) {
      return Optional.empty();
    }
    if (paging.kind() == Paging.Kind.TOKEN
        && !pagingOptions.has(Paging.MORE)
        && PagingHints.saysLastPage(page, pagingOptions.get(Paging.NEXT))) {
      return Optional.empty();
    }
    if (more == null && endsByMarker(page, tally)) {
      return Optional.empty();
    }
    boolean isEmpty = tally.received() == 0;
    if (isEmpty && tally.size() > 0) {
      checkOverlapIsEnd(page, tally);
    }
    Optional<ApiRequest> next =
        switch (paging.kind()) {
          case PAGE ->
              (isEmpty || isComplete(tally)) && more == null
                  ? Optional.empty()
                  : Optional.of(requests.numbered(state.nextIndex));
          case OFFSET ->
              isEmpty || (isComplete(tally) && more == null)
                  ? Optional.empty()
                  : Optional.of(requests.numbered(state.nextIndex));
          default -> requests.after(page, tally);
        };
    if (next.isEmpty() && more != null) {
      throw page.failure(
          "says in `%s` that there is more, but gives no next token or link"
              .formatted(pagingOptions.get(Paging.MORE)),
          "Check `paging`.");
    }
    state.promisesMore =
        more != null || (!paging.isNumbered() && paging.kind() != Paging.Kind.KEYSET);
    // Skip this if the records showed the end, since some APIs link onward from every page.
    if (next.isEmpty() && !paging.isNumbered() && paging.kind() != Paging.Kind.KEYSET) {
      requests.checkNoMorePages(page, state.pages == 1);
    }
    return next;
  }

  /** Among tokens that are not numbers, 0 or -1 after a short page can only mark the end. */
  private boolean endsByMarker(Page page, PageTally tally) {
    if (state.followsEndMarker() && tally.received() > 0) {
      usedMarker = state.token;
    }
    String next = requests.token(page);
    if (next.equals(usedMarker)) {
      throw page.failure(
          "gives the token " + next + " a second time, so the pages may have started over",
          "Run again; if a flag marks the last page, name it as `more` in `paging`.");
    }
    return PagingState.END_MARKERS.contains(next)
        && !state.token.matches("-?\\d*")
        && tally.size() < state.fullPageSize;
  }

  /** A keyset page with nothing new is the last only if it had room for more. */
  private void checkOverlapIsEnd(Page page, PageTally tally) {
    boolean isFull = tally.size() >= state.fullPageSize;
    if (isFull && (tally.size() > 1 || pagingOptions.find(Paging.SIZE).orElse(1L) == 1)) {
      throw page.failure(
          "got only the records that ended the page before, and that may be a full page",
          "Check that `field` is unique, and set a page size in `paging`, such as `size: 100`.");
    }
  }

  /** A full page is never taken as the last, because some APIs cap the total that they report. */
  private boolean isComplete(PageTally last) {
    boolean isFirstPage =
        state.progress.first().equals(Optional.of(last)) && state.pageRange == null;
    long full =
        isFirstPage
            ? pagingOptions.find(Paging.SIZE).orElse(state.fullPageSize)
            : state.fullPageSize;
    return state.totals.configured().equals(Optional.of(state.recordsBefore()))
        && last.received() < full;
  }
}
